#pragma once

#include <optional>

#include "core/plan/body.h"
#include "core/plan/eliminator.h"
#include "core/plan/factor_key.h"
#include "core/plan/walk_compiler.h"

namespace rulecov {

// Solves what elimination left open. Each group of factors that share join variables is walked
// once per distinct binding of its head variables, and remembered.
//   e(V0,A), e(A,V1), e(V1,B), e(B,B2), e(B2,V1)  ->  walked(example), walked(V1)
class WalkPlanner {
 public:
  enum class Outcome : uint8_t { kSolved, kNoSolution, kGaveUp };

  WalkPlanner(Workbench& bench, Eliminator& eliminator)
      : bench_(bench), body_(bench.body), eliminator_(eliminator), compiler_(bench) {}

  // `limit` applies to each walk.
  Outcome Run(const StepInfo& limit);

  // The work of all walks so far.
  double work_done() const { return work_done_; }

 private:
  VariableMask TakeGroup();
  // These return null if the walk gave up.
  const Node* WalkGroup(VariableMask given, uint32_t lane_variable, const StepInfo& limit);
  const Node* RunWalk(WalkStep& step, const Node* candidates, StepInfo info);

  const Node* Candidates(VariableMask given, uint32_t lane_variable, uint64_t& prechecked);

  Workbench& bench_;
  Body& body_;
  Eliminator& eliminator_;
  WalkCompiler compiler_;
  FactorList group_;
  FactorKey key_;
  uint32_t walk_count_ = 0;
  double work_done_ = 0;
};

}  // namespace rulecov
