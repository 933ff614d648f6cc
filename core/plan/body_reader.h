#pragma once

#include "core/plan/body.h"
#include "core/store/rule.h"

namespace rulecov {

// Fills `bench.body` with a rule's atoms and comparisons as factors. Constants, repeated
// variables and variables local to a negation go into selections, so later stages never see them.
//   e(X,X), r(X,c), \+ q(X,_)  ->  loops(X), r_c(X), not_q(X)
Outcome ReadBody(const RuleBody& rule, Workbench& bench);

}  // namespace rulecov
