#include "core/plan/prediction_planner.h"

namespace rulecov {

WalkPlanner::Outcome PlanPredictions(const MeasuredRule& rule, const StepInfo& limit,
                                     Workbench& bench, WalkPlanner& walks,
                                     Predictions& predictions) {
  using Outcome = WalkPlanner::Outcome;
  Body& body = bench.body;
  for (const uint32_t variable : BitsOf(body.outputs & ~body.with_set)) {
    const Node* anything = bench.tables.Filled(body.WindowOf(variable, body.open));
    if (!body.AddSet(anything, variable)) return Outcome::kNoSolution;
  }
  bool is_partial = false;
  if (const Outcome outcome = walks.Run(limit, nullptr, is_partial); outcome != Outcome::kSolved) {
    return outcome;
  }

  const auto is_pair_table = [&](const Factor& factor) {
    return factor.node->is_table() && factor.mask == body.outputs;
  };
  const bool has_tables = !body.open.empty() && body.open.size() + 2 <= kMaxOperands &&
                          std::ranges::all_of(body.open, is_pair_table);
  predictions.first_position = rule.functional_position();
  if (has_tables) {
    const Factor& table = body.open.front();
    predictions.first_position = table.list[table.node->table.lane] == rule.head(0) ? 1 : 0;
  } else if (!body.open.empty()) {
    // A walk from the end with fewer values meets fewer dead ends.
    predictions.first_position = walks.CountStarts(rule.head(1)) < walks.CountStarts(rule.head(0));
  }
  const Argument first = rule.head(predictions.first_position);
  const Argument second = rule.head(1 - predictions.first_position);
  const auto values_of = [&](Argument argument) {
    return IsConstant(argument) ? bench.tables.Filled({ConstantOf(argument), 1})
                                : body.sets[argument];
  };
  predictions.firsts = values_of(first)->table.AsSet();
  predictions.seconds = values_of(second)->table.AsSet();
  predictions.first_is_functional = predictions.first_position == rule.functional_position();
  predictions.known =
      bench.tables.Column(bench.store.Stored(rule.relation()), rule.functional_position())
          ->table.AsSet();

  if (body.open.empty()) {
    predictions.form =
        first == second ? Predictions::Form::kDiagonal : Predictions::Form::kAllPairs;
  } else if (has_tables) {
    predictions.form = Predictions::Form::kTables;
    for (const Factor& factor : body.open) {
      predictions.tables.push_back(
          bench.tables.WithLanes(factor.node, factor.DimensionOf(second))->table);
    }
  } else {
    const std::optional<WalkStep> walk = walks.Enumerate(first, second);
    if (!walk) return Outcome::kNoSolution;
    predictions.form = Predictions::Form::kWalk;
    predictions.walk = *walk;
    predictions.firsts = walk->candidates;
    while (walk->levels[predictions.listed_level].variable != second) ++predictions.listed_level;
    // Listing has no early exit, so the walk could never win a race.
    if (bench.strategy == Strategy::kAuto || bench.strategy == Strategy::kSweep) {
      Sweep sweep = Sweep::Of(body.open, MaskOf(first), first, body, MaskOf(second));
      if (sweep.is_exact) {
        if (sweep.vertices[sweep.root].differs_from != 0) {
          predictions.confirmation = walks.Confirmation(first, second);
        }
        predictions.sweep = std::move(sweep);
      }
    }
  }
  return Outcome::kSolved;
}

}  // namespace rulecov
