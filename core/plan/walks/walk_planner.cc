#include "core/plan/walks/walk_planner.h"

#include "absl/cleanup/cleanup.h"
#include "absl/hash/hash.h"
#include "core/plan/walks/sweep.h"

namespace rulecov {
namespace {

// With fewer, finding out whether a sweep beats the walk costs more than it can save.
constexpr float kFewestLanesToSweep = 192;

// The join variables that `factors` connect to `start`'s without going through `cut`, with every
// other variable that those factors use.
VariableMask ComponentOf(const Factor& start, uint32_t cut, const FactorList& factors) {
  VariableMask component = start.mask;
  for (VariableMask before = 0; before != component;) {
    before = component;
    for (const Factor& factor : factors) {
      if ((factor.mask & component & kJoinVariables & ~MaskOf(cut)) != 0) component |= factor.mask;
    }
  }
  return component;
}

}  // namespace

Outcome WalkPlanner::Run(const StepInfo& limit, const Demand* demand, bool& is_partial) {
  between_outputs_.clear();
  RULECOV_RETURN_UNLESS_DONE(WalkHangingParts(limit));
  while (!body_.open.empty()) {
    const VariableMask used = TakeGroup();
    const VariableMask given = used & (~kJoinVariables | body_.outputs);
    if (HasSeveral(given & body_.outputs)) {
      between_outputs_.append_range(group_);
      continue;
    }
    Starts starts{given, DependsOnExamples(given) ? kExampleVariable
                         : given != 0             ? LowestBit(given)
                                                  : kUnitVariable};
    Shape unused;
    LongKey key = key_.Of(Operation::kWalk, body_.example_bitmaps->id(), group_, body_,
                          used & ~given, unused);
    const Node* set = bench_.store.Find(key);
    if (set == nullptr && given != 0 && (demand != nullptr || body_.outputs != 0)) {
      is_partial = true;
      starts.within =
          demand != nullptr ? Demanded(*demand, starts.variable) : body_.sets[starts.variable];
      key = key_.Within(key, *starts.within);
      set = bench_.store.Find(key);
    }
    if (set == nullptr) {
      set = WalkGroup(starts, limit);
      if (set == nullptr) return Outcome::kGaveUp;
      bench_.store.Remember(key, set);
    }
    body_.with_set &= ~used | given;
    RULECOV_RETURN_UNLESS_DONE(body_.AddSet(set, starts.variable));
  }
  if (!between_outputs_.empty()) body_.open.swap(between_outputs_);
  return Outcome::kDone;
}

// A part that meets the rest of the body in one variable says the same to every example.
//   e(V0,A), e(A,B), e(B,C), e(C,A)  ->  e(V0,A), walked(A)
// A queued walk may fail later, so only the last step of a plan can be one.
Outcome WalkPlanner::WalkHangingParts(const StepInfo& limit) {
  if (body_.open.size() < 3 || bench_.strategy == Strategy::kWalk || !bench_.executor.is_eager()) {
    return Outcome::kDone;
  }
  const VariableMask inner = kJoinVariables & ~body_.outputs;
  VariableUse use;
  for (const Factor& factor : body_.open) use.Add(factor.mask);
  if ((use.used & ~inner) == 0) return Outcome::kDone;
  for (const uint32_t cut : BitsOf(use.repeated & inner)) {
    const auto start = std::ranges::find_if(body_.open, [&](const Factor& factor) {
      if (!factor.Has(cut) || !factor.node->is_listable()) return false;
      const VariableMask rest = ComponentOf(factor, cut, body_.open) & ~MaskOf(cut);
      const auto hangs = [&](const Factor& other) { return (other.mask & rest) != 0; };
      return (rest & ~inner) == 0 && std::ranges::count_if(body_.open, hangs) > 1;
    });
    if (start == body_.open.end()) continue;
    const VariableMask rest = ComponentOf(*start, cut, body_.open) & ~MaskOf(cut);
    group_.clear();
    MoveFactorsWith(rest, body_.open, group_);
    const Node* within = body_.SetOf(cut);
    if (within == nullptr) within = bench_.bitmaps.Filled(body_.WindowOf(cut, group_));
    Shape unused;
    const LongKey key =
        key_.Within(key_.Of(Operation::kWalk, 0, group_, body_, rest, unused), *within);
    const Node* set = bench_.store.Find(key);
    if (set == nullptr) {
      if (!bench_.allowance.Admits({kWorkPerCheapestWalk * within->size}, absl::HashOf(key))) {
        body_.open.append_range(group_);
        continue;
      }
      set = within->empty() ? within : WalkGroup({MaskOf(cut), cut, within}, limit);
      if (set == nullptr) return Outcome::kGaveUp;
      bench_.store.Remember(key, set);
    }
    body_.with_set &= ~rest;
    RULECOV_RETURN_UNLESS_DONE(body_.AddSet(set, cut));
    RULECOV_RETURN_UNLESS_DONE(eliminator_.FoldLeaves());
    return WalkHangingParts(limit);
  }
  return Outcome::kDone;
}

std::optional<WalkStep> WalkPlanner::Enumerate(uint32_t lane_variable, VariableMask listed) {
  group_ = body_.open;
  const Starts starts{MaskOf(lane_variable), lane_variable, body_.sets[lane_variable]};
  uint64_t prechecked = 0;
  const Node* candidates = Candidates(starts, prechecked);
  if (candidates->empty()) return std::nullopt;
  WalkStep step = compiler_.Compile(group_, starts.given, prechecked, listed);
  step.lane_variable = lane_variable;
  step.candidates = candidates->bitmap.AsSet();
  return step;
}

WalkStep WalkPlanner::Confirmation(uint32_t lane_variable, uint32_t other) {
  WalkStep step = confirmation_compiler_.Compile(body_.open, MaskOf(lane_variable) | MaskOf(other));
  step.lane_variable = lane_variable;
  return step;
}

double WalkPlanner::CountStarts(uint32_t lane_variable) {
  group_ = body_.open;
  uint64_t prechecked = 0;
  return Candidates({MaskOf(lane_variable), lane_variable, body_.sets[lane_variable]}, prechecked)
      ->size;
}

// Moves one group from the open factors to `group_`, and returns its variables.
VariableMask WalkPlanner::TakeGroup() {
  group_.assign(1, body_.open[0]);
  RemoveFactor(body_.open, 0);
  VariableMask used = 0;
  for (uint32_t i = 0; i < group_.size(); ++i) {
    const VariableMask fresh = group_[i].mask & ~used;
    used |= fresh;
    MoveFactorsWith(fresh & kJoinVariables & ~body_.outputs, body_.open, group_);
  }
  return used;
}

const Node* WalkPlanner::Demanded(const Demand& demand, uint32_t lane_variable) {
  const Node* numbers = demand.subset.empty() ? bench_.bitmaps.Filled(demand.window)
                                              : bench_.bitmaps.Copy(demand.window, demand.subset);
  return lane_variable == kExampleVariable ? numbers
                                           : body_.example_bitmaps->Values(lane_variable, numbers);
}

// Between head variables, narrows each join variable to the values that the examples reach from the
// head variable with the fewest. These sets depend only on the path so far, so many rules share
// them, and they end most walks from the other side early.
Outcome WalkPlanner::NarrowToReachable(VariableMask heads) {
  const uint32_t source = body_.example_bitmaps->NarrowestHead(heads);
  body_.sets[source] = body_.example_bitmaps->Values(source);
  body_.with_set |= MaskOf(source);
  const absl::Cleanup restore = [&] { body_.with_set &= kJoinVariables; };
  VariableMask reached = ~kJoinVariables;
  for (VariableMask frontier = MaskOf(source), next = 0; frontier != 0;
       frontier = std::exchange(next, 0)) {
    for (const Factor& factor : group_) {
      if (!factor.node->is_rows() || (factor.mask & frontier) == 0) continue;
      for (const uint32_t variable : BitsOf(factor.mask & ~reached)) {
        reached |= MaskOf(variable);
        const Node* set = eliminator_.Fold(factor, variable);
        if (set == nullptr || 2 * set->size > factor.node->distinct(factor.DimensionOf(variable))) {
          continue;
        }
        RULECOV_RETURN_UNLESS_DONE(body_.AddSet(set, variable));
        next |= MaskOf(variable);
      }
    }
  }
  return Outcome::kDone;
}

// The lanes that pass each relation on a given variable, which in sparse data is few of them.
const Node* WalkPlanner::Candidates(const Starts& starts, uint64_t& prechecked) {
  if (starts.variable == kUnitVariable) return bench_.bitmaps.Filled({0, 1});
  ExampleBitmaps& examples = *body_.example_bitmaps;
  const bool by_examples = starts.variable == kExampleVariable;
  const Node* candidates = starts.within != nullptr ? starts.within
                           : by_examples            ? examples.All()
                                                    : examples.Values(starts.variable);
  if (bench_.strategy == Strategy::kWalk) return candidates;
  for (uint32_t i = 0; i < std::min<size_t>(group_.size(), 64); ++i) {
    const Factor& factor = group_[i];
    if (!factor.node->is_rows() || factor.node->arity == 1) continue;
    for (const uint32_t variable : BitsOf(factor.mask & starts.given)) {
      const Node* set = eliminator_.Fold(factor, variable);
      if (set == nullptr) continue;
      if (by_examples && !set->empty()) set = examples.Lift(Factor::Unary(set, variable)).node;
      candidates = bench_.bitmaps.And(candidates, set);
      prechecked |= uint64_t{1} << i;
    }
  }
  return candidates;
}

const Node* WalkPlanner::WalkGroup(const Starts& starts, const StepInfo& limit) {
  ExampleBitmaps& examples = *body_.example_bitmaps;
  const VariableMask heads = starts.given & kHeadVariables;
  if (bench_.strategy != Strategy::kWalk && HasSeveral(heads) && group_.size() > 2 &&
      NarrowToReachable(heads) == Outcome::kNoSolution) {
    return bench_.store.empty();
  }
  uint64_t prechecked = 0;
  const Node* candidates = Candidates(starts, prechecked);
  const bool by_examples = starts.variable == kExampleVariable;
  const bool by_projection = by_examples && starts.within == nullptr &&
                             (starts.given & ~kHeadVariables) == 0 &&
                             starts.given != MaskOf(examples.examples().arity()) - 1;
  if (by_projection) {
    candidates = bench_.bitmaps.And(candidates, examples.FirstOfEachProjection(starts.given));
  }
  if (candidates->empty()) return candidates;

  WalkStep step = compiler_.Compile(group_, starts.given, prechecked);
  step.lane_variable = starts.variable;
  if (by_examples) {
    step.head_mask = heads;
    step.examples = examples.block();
    step.example_stride = examples.examples().stride();
  }
  StepInfo info = limit;
  std::optional<Sweep> sweep;
  const bool must_sweep = bench_.strategy == Strategy::kSweep;
  if (bench_.executor.is_eager() && (must_sweep || (bench_.strategy == Strategy::kAuto &&
                                                    candidates->size >= kFewestLanesToSweep))) {
    sweep = Sweep::Of(group_, starts.given, starts.variable, body_);
    sweep->is_forced = must_sweep;
    if (!sweep->links.empty()) info.sweep = &*sweep;
  }
  const Node* set = RunWalk(step, candidates, info);
  return set != nullptr && by_projection ? examples.SpreadOverProjections(set, starts.given) : set;
}

const Node* WalkPlanner::RunWalk(WalkStep& step, const Node* candidates, StepInfo info) {
  Node node = bench_.bitmaps.Start(Layout::OfSet(candidates->window(0)));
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
  step.out = node.bitmap;
  step.candidates = candidates->bitmap.AsSet();
  step.levels = static_cast<const WalkLevel*>(
      bench_.executor.Stage(std::as_bytes(std::span(step.levels, step.level_count))));
  step.probes = static_cast<const WalkProbe*>(
      bench_.executor.Stage(std::as_bytes(std::span(step.probes, step.probe_count))));

  const std::optional<double> work = bench_.executor.Run(step, info);
  Charge(work.value_or(info.work));
  if (work) return bench_.store.AddBitmap(node);
  bench_.executor.Shrink(node.bitmap.words, 0);
  return nullptr;
}

}  // namespace rulecov
