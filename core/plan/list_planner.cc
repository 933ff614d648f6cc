#include "core/plan/list_planner.h"

namespace rulecov {
namespace {

bool IsLeftWithPairBitmaps(const Body& body) {
  const auto is_pair_bitmap = [&](const Factor& factor) {
    return factor.node->is_bitmap() && factor.mask == body.outputs;
  };
  // A row's conjunction also takes the column's values, and has room for one set of the caller's.
  return std::popcount(body.outputs) == 2 && body.open.size() + 2 <= kMaxOperands &&
         std::ranges::all_of(body.open, is_pair_bitmap);
}

void PlanPairBitmaps(Workbench& bench, ListStep& step) {
  const Factor& leading = bench.body.open.front();
  if (leading.list[leading.node->bitmap.lane_dimension] == step.columns[0].variable) {
    std::swap(step.columns[0], step.columns[1]);
  }
  step.form = ListStep::Form::kPairBitmaps;
  for (const Factor& factor : bench.body.open) {
    const uint32_t second = factor.DimensionOf(step.columns[1].variable);
    step.bitmaps.push_back(bench.bitmaps.WithLanes(factor.node, second)->bitmap);
  }
}

Outcome PlanWalk(Workbench& bench, WalkPlanner& walks, ListStep& step) {
  // A walk from the column with the fewest values meets the fewest dead ends.
  const auto starts = [&](const ListStep::Column& column) {
    return walks.CountStarts(column.variable);
  };
  std::swap(step.columns[0], *std::ranges::min_element(step.columns, {}, starts));
  const uint32_t first = step.columns[0].variable;
  const VariableMask others = bench.body.outputs & ~MaskOf(first);
  const std::optional<WalkStep> walk = walks.Enumerate(first, others);
  if (!walk) return Outcome::kNoSolution;
  step.form = ListStep::Form::kWalk;
  step.walk = *walk;
  for (uint32_t level = 0; level < walk->level_count; ++level) {
    if ((others & MaskOf(walk->levels[level].variable)) != 0) step.last_listed_level = level;
  }
  // Listing has no early exit, so the walk could never win a race.
  const bool may_sweep = bench.strategy == Strategy::kAuto || bench.strategy == Strategy::kSweep;
  if (!may_sweep || HasSeveral(others)) return Outcome::kDone;
  Sweep sweep = Sweep::Of(bench.body.open, MaskOf(first), first, bench.body, others);
  if (!sweep.is_exact) return Outcome::kDone;
  if (sweep.vertices[sweep.root].differs_from != 0) {
    step.confirmation = walks.Confirmation(first, LowestBit(others));
  }
  step.sweep = std::move(sweep);
  return Outcome::kDone;
}

}  // namespace

Outcome PlanListing(const StepInfo& limit, Workbench& bench, WalkPlanner& walks, ListStep& step) {
  Body& body = bench.body;
  for (const uint32_t variable : BitsOf(body.outputs & ~body.with_set)) {
    const Node* anything = bench.bitmaps.Filled(body.WindowOf(variable, body.open));
    RULECOV_RETURN_UNLESS_DONE(body.AddSet(anything, variable));
  }
  bool is_partial = false;
  RULECOV_RETURN_UNLESS_DONE(walks.Run(limit, nullptr, is_partial));
  for (const uint32_t variable : BitsOf(body.outputs)) {
    step.columns.push_back({variable, body.sets[variable]->bitmap.AsSet()});
  }
  if (body.open.empty()) return Outcome::kDone;
  if (!IsLeftWithPairBitmaps(body)) return PlanWalk(bench, walks, step);
  PlanPairBitmaps(bench, step);
  return Outcome::kDone;
}

}  // namespace rulecov
