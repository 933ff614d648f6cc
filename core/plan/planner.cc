#include "core/plan/planner.h"

#include <map>

#include "core/plan/bitmaps/eliminator.h"
#include "core/plan/body_reader.h"
#include "core/plan/context_remover.h"
#include "core/plan/list_planner.h"
#include "core/plan/walks/walk_planner.h"

namespace rulecov {
namespace {

// A bitmap may cost about what the cheapest walk over the examples would.
constexpr double kBaseAllowance = 8'000;
// With each new start it grows so much that the walks given up cost a fraction of the last.
constexpr double kAllowanceGrowth = 4;
// Listing starts a walk for each value of one column, and a value has a few rows.
constexpr uint64_t kRowsPerListingWalk = 4;
// For the stages' lists, which the bounds on a rule keep short.
constexpr size_t kListBytes = 64 << 10;

using NodeList = absl::InlinedVector<const Node*, kMaxOperands>;

void Conjoin(const NodeList& sets, const Node* side, Conjunction& conjunction) {
  Window window = side->window(0);
  for (const Node* set : sets) window = window.Intersect(set->window(0));
  if (window.size == 0) return;
  conjunction.first_word = FirstWord(window);
  conjunction.word_count = WordCount(window);
  conjunction.operands[conjunction.operand_count++] = side->bitmap.AsSet().From(window);
  for (const Node* set : sets) {
    conjunction.operands[conjunction.operand_count++] = set->bitmap.AsSet().From(window);
  }
}

}  // namespace

class Planner::Stages {
 public:
  explicit Stages(Executor& executor) : bench_(executor) {}

  Outcome Cover(const CheckedBatch& batch, size_t rule, const PlanLimits& limits,
                Coverage& coverage) {
    for (Conjunction* side : {&coverage.positives, &coverage.negatives}) {
      side->first_word = side->word_count = side->operand_count = 0;
    }
    coverage.walks.clear();
    coverage.is_partial = false;
    const ExampleSet& examples = batch.examples(rule);
    if (examples.size() == 0) return Outcome::kNoSolution;
    std::array<RuleAtom, kMaxBodyAtoms> atoms;
    const uint32_t atom_count = batch.atom_count(rule);
    for (uint32_t i = 0; i < atom_count; ++i) atoms[i] = batch.atom(rule, i);
    const Goal goal{{{atoms.data(), atom_count}, batch.comparisons(rule)},
                    BitmapsOf(examples),
                    0,
                    examples.size()};
    return Solve(goal, limits, [&](const StepInfo& limit) {
      RULECOV_RETURN_UNLESS_DONE(walks_.Run(limit, limits.demand, coverage.is_partial));
      Conclude(limits.want_bitsets, coverage);
      return Outcome::kDone;
    });
  }

  Outcome List(const RuleBody& body, VariableMask outputs, const PlanLimits& limits,
               TupleSink& sink) {
    RULECOV_REQUIRE((outputs & ~kJoinVariables) == 0);
    uint64_t rows = 0;
    for (const RuleAtom& atom : body.atoms) rows += atom.relation->rows();
    const Goal goal{body, BitmapsOf(ExampleSet::Implicit()), outputs, rows / kRowsPerListingWalk};
    return Solve(goal, limits, [&](const StepInfo& limit) {
      ListStep step;
      RULECOV_RETURN_UNLESS_DONE(PlanListing(limit, bench_, walks_, step));
      if (bench_.executor.interrupted()) return Outcome::kGaveUp;
      const Outcome outcome = bench_.executor.List(step, limit, sink);
      if (outcome == Outcome::kGaveUp) walks_.Charge(limit.work);
      return outcome;
    });
  }

  CacheLookups TakeLookups() { return bench_.store.TakeLookups(); }

 private:
  struct Goal {
    RuleBody body;
    ExampleBitmaps& example_bitmaps;
    VariableMask outputs;
    uint64_t walk_count;  // About how many walks it would start without any bitmap.
  };

  // Walking and making bitmaps race: whenever a walk has cost as much as a declined bitmap would,
  // the rule starts again with a larger allowance. Finished bitmaps are kept, so little is lost.
  // `finish` walks what is left of the body.
  template <typename Finish>
  Outcome Solve(const Goal& goal, const PlanLimits& limits, Finish finish) {
    bench_.strategy = limits.strategy;
    double allowance =
        limits.strategy == Strategy::kAuto
            ? (kBaseAllowance + kWorkPerCheapestWalk * goal.walk_count) * limits.bitmap_preference
            : limits.work;
    const double work_limit = WorkDone() + limits.work;
    while (true) {
      bench_.allowance.Start(std::min(allowance, limits.work), limits.bitmap_bytes / 8.0);
      Outcome outcome = Reduce(goal);
      const double remaining = work_limit - WorkDone();
      allowance = std::max(allowance, bench_.allowance.cheapest_declined());
      const bool can_buy = 2 * allowance < remaining;
      if (outcome == Outcome::kDone) {
        outcome = finish(StepInfo{.work = can_buy ? allowance : remaining,
                                  .may_give_up_early = can_buy || limits.will_retry});
      }
      // A step that was cut short leaves an empty bitmap, which looks like no solution.
      if (bench_.executor.interrupted()) return Outcome::kGaveUp;
      if (outcome != Outcome::kGaveUp || !can_buy) return outcome;
      allowance *= kAllowanceGrowth;
    }
  }

  // Replaces as much of the body by bitmaps as the allowance admits.
  Outcome Reduce(const Goal& goal) {
    RULECOV_RETURN_UNLESS_DONE(Read(goal));
    RULECOV_RETURN_UNLESS_DONE(eliminator_.Run());
    if (!eliminator_.LeftSparseBitmaps()) return Outcome::kDone;
    RULECOV_RETURN_UNLESS_DONE(Read(goal));
    return eliminator_.FoldLeaves();
  }

  Outcome Read(const Goal& goal) {
    bench_.body.Start(goal.example_bitmaps, goal.outputs);
    RULECOV_RETURN_UNLESS_DONE(ReadBody(goal.body, bench_));
    if (bench_.strategy != Strategy::kWalk) contexts_.Run();
    return Outcome::kDone;
  }

  double WorkDone() const { return bench_.bitmaps.work_done() + walks_.work_done(); }

  ExampleBitmaps& BitmapsOf(const ExampleSet& examples) {
    if (examples.serial() != latest_serial_) {
      latest_serial_ = examples.serial();
      latest_bitmaps_ =
          &example_bitmaps_
               .try_emplace(latest_serial_, examples, bench_.executor, bench_.store, bench_.bitmaps)
               .first->second;
    }
    return *latest_bitmaps_;
  }

  // Brings the solved factors and the leftover sets onto one kind of lanes.
  void Conclude(bool want_bitsets, Coverage& coverage) {
    const Body& body = bench_.body;
    ExampleBitmaps& example_bitmaps = *body.example_bitmaps;
    const bool by_value = !want_bitsets && example_bitmaps.values_identify_examples() &&
                          std::ranges::none_of(body.solved, [](const Factor& factor) {
                            return factor.Has(kExampleVariable);
                          });
    NodeList sets;
    const auto add = [&](const Node* set) {
      if (sets.size() + 1 < kMaxOperands) return sets.push_back(set);
      sets.back() = bench_.bitmaps.And(sets.back(), set);
    };
    const auto require_member = [&](const Node* set) {
      if (set->size_is_exact) return;
      add(bench_.bitmaps.IfAny(set, by_value ? example_bitmaps.Values(0) : example_bitmaps.All()));
    };
    for (const uint32_t variable : BitsOf(body.with_set)) require_member(body.sets[variable]);
    for (const Factor& factor : body.solved) {
      if (factor.node->walk != 0) coverage.walks.push_back(factor.node->walk);
      if (factor.Has(kUnitVariable)) {
        require_member(factor.node);
      } else {
        add(by_value ? factor.node : example_bitmaps.Lift(factor).node);
      }
    }
    Conjoin(sets, by_value ? example_bitmaps.SideValues(true) : example_bitmaps.Side(true),
            coverage.positives);
    Conjoin(sets, by_value ? example_bitmaps.SideValues(false) : example_bitmaps.Side(false),
            coverage.negatives);
  }

  Workbench bench_;
  const Charge charge_{bench_.executor.memory(), sizeof(Stages) + kListBytes};
  ContextRemover contexts_{bench_};
  Eliminator eliminator_{bench_};
  WalkPlanner walks_{bench_, eliminator_};
  // An entry is used only while its example set lives, since no later set has its serial.
  std::pmr::map<uint64_t, ExampleBitmaps> example_bitmaps_{&bench_.executor.memory()};
  uint64_t latest_serial_ = 0;
  ExampleBitmaps* latest_bitmaps_ = nullptr;
};

Planner::Planner(Executor& executor) : stages_(std::make_unique<Stages>(executor)) {}
Planner::~Planner() = default;

Outcome Planner::Cover(const CheckedBatch& batch, size_t rule, const PlanLimits& limits,
                       Coverage& coverage) {
  return stages_->Cover(batch, rule, limits, coverage);
}

Outcome Planner::List(const RuleBody& body, VariableMask outputs, const PlanLimits& limits,
                      TupleSink& sink) {
  return stages_->List(body, outputs, limits, sink);
}

CacheLookups Planner::TakeLookups() { return stages_->TakeLookups(); }

}  // namespace rulecov
