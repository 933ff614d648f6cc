#pragma once

#include "core/plan/measured_rule.h"
#include "core/plan/predictions.h"
#include "core/plan/walks/walk_planner.h"

namespace rulecov {

// Describes the predictions of a rule whose body has been through elimination. Parts of the body
// that touch at most one head variable become sets; what joins the two is left for the counter.
WalkPlanner::Outcome PlanPredictions(const MeasuredRule& rule, const StepInfo& limit,
                                     Workbench& bench, WalkPlanner& walks,
                                     Predictions& predictions);

}  // namespace rulecov
