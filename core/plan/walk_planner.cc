#include "core/plan/walk_planner.h"

namespace rulecov {

WalkPlanner::Outcome WalkPlanner::Run(const StepInfo& limit) {
  while (!body_.open.empty()) {
    const VariableMask used = TakeGroup();
    const VariableMask given = used & ~kJoinVariables;
    const uint32_t lane_variable = DependsOnExamples(given) ? kExampleVariable
                                   : given != 0             ? LowestBit(given)
                                                            : kUnitVariable;
    Shape unused;
    const LongKey key =
        key_.Of(Operation::kWalk, body_.lanes->id(), group_, body_, used & kJoinVariables, unused);
    const Node* set = bench_.store.Find(key);
    if (set == nullptr) {
      set = WalkGroup(given, lane_variable, limit);
      if (set == nullptr) return Outcome::kGaveUp;
      bench_.store.Remember(key, set);
    }
    body_.with_set &= ~used;
    if (!body_.Add(Factor::Unary(set, lane_variable))) return Outcome::kNoSolution;
  }
  return Outcome::kSolved;
}

// Moves one group from the open factors to `group_`, and returns its variables.
VariableMask WalkPlanner::TakeGroup() {
  group_.clear();
  group_.push_back(body_.open[0]);
  body_.open.Remove(0);
  VariableMask used = 0;
  for (uint32_t i = 0; i < group_.size(); ++i) {
    const VariableMask fresh = group_[i].mask & ~used;
    used |= fresh;
    body_.open.MoveThoseWith(fresh & kJoinVariables, group_);
  }
  return used;
}

// The lanes that pass each relation on a head variable, which in sparse data is few of them.
const Node* WalkPlanner::Candidates(VariableMask given, uint32_t lane_variable,
                                    uint64_t& prechecked) {
  ExampleLanes& lanes = *body_.lanes;
  if (lane_variable == kUnitVariable) return lanes.Unit();
  const bool by_examples = lane_variable == kExampleVariable;
  const Node* candidates = by_examples ? lanes.All() : lanes.Values(lane_variable);
  if (bench_.strategy == Strategy::kWalk) return candidates;
  for (uint32_t i = 0; i < std::min(group_.size(), 64U); ++i) {
    const Factor& factor = group_[i];
    if (!factor.node->is_rows() || factor.node->arity == 1) continue;
    for (const uint32_t variable : BitsOf(factor.mask & given)) {
      const Node* set = eliminator_.Fold(factor, variable);
      if (set == nullptr) continue;
      if (by_examples && !set->empty()) set = lanes.Lift(Factor::Unary(set, variable)).node;
      candidates = bench_.tables.And(candidates, set);
      prechecked |= uint64_t{1} << i;
    }
  }
  return candidates;
}

const Node* WalkPlanner::WalkGroup(VariableMask given, uint32_t lane_variable,
                                   const StepInfo& limit) {
  ExampleLanes& lanes = *body_.lanes;
  uint64_t prechecked = 0;
  const Node* candidates = Candidates(given, lane_variable, prechecked);
  const bool by_examples = lane_variable == kExampleVariable;
  const bool by_projection = by_examples && (given & ~kHeadVariables) == 0 &&
                             given != MaskOf(lanes.examples().arity()) - 1;
  if (by_projection) candidates = bench_.tables.And(candidates, lanes.FirstOfEachProjection(given));
  if (candidates->empty()) return candidates;

  WalkStep step = compiler_.Compile(group_, given, prechecked);
  step.lane_variable = lane_variable;
  if (by_examples) {
    step.head_mask = given & kHeadVariables;
    step.examples = lanes.block();
    step.example_stride = lanes.examples().stride();
  }
  const Node* set = RunWalk(step, candidates, limit);
  return set != nullptr && by_projection ? lanes.SpreadOverProjections(set, given) : set;
}

const Node* WalkPlanner::RunWalk(WalkStep& step, const Node* candidates, StepInfo info) {
  Node node = bench_.tables.Start(Layout::OfSet(candidates->window(0)));
  node.size = candidates->size / 2;
  node.wave = candidates->wave + 1;
  for (const Factor& factor : group_) {
    node.wave = std::max(node.wave, factor.node->wave + 1);
    for (const uint32_t variable : BitsOf(factor.mask & body_.with_set)) {
      node.wave = std::max(node.wave, body_.sets[variable]->wave + 1);
    }
  }
  node.walk = step.serial = ++walk_count_;
  info.wave = node.wave;
  step.out = node.table;
  step.candidates = candidates->table.AsSet();
  step.levels = static_cast<const WalkLevel*>(
      bench_.executor.Stage(std::as_bytes(std::span(step.levels, step.level_count))));
  step.probes = static_cast<const WalkProbe*>(
      bench_.executor.Stage(std::as_bytes(std::span(step.probes, step.probe_count))));

  const std::optional<double> work = bench_.executor.Run(step, info);
  work_done_ += work.value_or(info.work);
  bench_.allowance.ChargeWalk(work.value_or(info.work));
  if (work) return bench_.store.AddTable(node);
  bench_.executor.Shrink(node.table.words, 0);
  return nullptr;
}

}  // namespace rulecov
