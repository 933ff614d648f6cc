#pragma once

#include "core/plan/listing.h"
#include "core/plan/walks/walk_planner.h"

namespace rulecov {

// Describes the tuples of the output variables, for a body that has been through elimination. Parts
// of it that touch at most one output become sets, and what joins several is left to the step.
//   e(X,A), e(A,Y), big(Y)  ->  walk from set(X) over A to set(Y)
Outcome PlanListing(const StepInfo& limit, Workbench& bench, WalkPlanner& walks, ListStep& step);

}  // namespace rulecov
