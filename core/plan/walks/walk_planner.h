#pragma once

#include <optional>

#include "core/plan/bitmaps/eliminator.h"
#include "core/plan/body.h"
#include "core/plan/factor_key.h"
#include "core/plan/planner.h"
#include "core/plan/walks/walk_compiler.h"

namespace rulecov {

// Solves what elimination left open. Each group of factors that share join variables is walked
// once per distinct binding of its head variables, and remembered.
//   e(V0,A), e(A,V1), e(V1,B), e(B,B2), e(B2,V1)  ->  walked(example), walked(V1)
class WalkPlanner {
 public:
  WalkPlanner(Workbench& bench, Eliminator& eliminator)
      : bench_(bench), body_(bench.body), eliminator_(eliminator), compiler_(bench) {}

  // `limit` applies to each walk. Groups with several output variables stay open. `is_partial` is
  // set if the demand, which may be null, narrowed a walk.
  Outcome Run(const StepInfo& limit, const Demand* demand, bool& is_partial);

  // A walk over all open factors that lists the values of `listed` for each of `lane_variable`,
  // which must have a set. It has no bitmap. Returns nothing if it has no candidates.
  std::optional<WalkStep> Enumerate(uint32_t lane_variable, VariableMask listed);

  // A walk over all open factors for when `other` is given too. Enumerate's stays valid.
  WalkStep Confirmation(uint32_t lane_variable, uint32_t other);

  // How many lanes Enumerate would start from.
  double CountStarts(uint32_t lane_variable);

  // Accounts for a walk.
  void Charge(double work) {
    work_done_ += work;
    bench_.allowance.ChargeWalk(work);
  }
  double work_done() const { return work_done_; }

 private:
  // Where the walks of the current group start.
  struct Starts {
    VariableMask given;
    uint32_t variable;
    const Node* within = nullptr;  // If present, the only lanes that matter.
  };

  Outcome WalkHangingParts(const StepInfo& limit);
  VariableMask TakeGroup();
  const Node* Demanded(const Demand& demand, uint32_t lane_variable);
  Outcome NarrowToReachable(VariableMask heads);
  const Node* Candidates(const Starts& starts, uint64_t& prechecked);
  // These return null if the walk gave up.
  const Node* WalkGroup(const Starts& starts, const StepInfo& limit);
  const Node* RunWalk(WalkStep& step, const Node* candidates, StepInfo info);

  Workbench& bench_;
  Body& body_;
  Eliminator& eliminator_;
  WalkCompiler compiler_;
  WalkCompiler confirmation_compiler_{bench_};
  FactorList group_;
  FactorList between_outputs_;
  FactorKey key_;
  uint32_t walk_count_ = 0;
  double work_done_ = 0;
};

}  // namespace rulecov
