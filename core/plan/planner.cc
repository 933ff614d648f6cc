#include "core/plan/planner.h"

#include "absl/container/node_hash_map.h"
#include "core/plan/body_reader.h"
#include "core/plan/eliminator.h"
#include "core/plan/walk_planner.h"

namespace rulecov {
namespace {

// A table may cost about what the cheapest walk over the examples would.
constexpr double kBaseAllowance = 8'000;
constexpr double kAllowancePerExample = 16;
constexpr double kAllowanceGrowth = 4;

using NodeList = absl::InlinedVector<const Node*, kMaxOperands>;

void Conjoin(const NodeList& sets, const Node* side, Conjunction& conjunction) {
  Window window = side->window(0);
  for (const Node* set : sets) window = window.Intersect(set->window(0));
  if (window.size == 0) return;
  conjunction.first_word = FirstWord(window);
  conjunction.word_count = WordCount(window);
  conjunction.operands[conjunction.operand_count++] = WordsFrom(side->table, window);
  for (const Node* set : sets) {
    conjunction.operands[conjunction.operand_count++] = WordsFrom(set->table, window);
  }
}

}  // namespace

class Planner::Stages {
 public:
  explicit Stages(Executor& executor) : bench_(executor) {}

  // Walking and making tables race: whenever a walk has cost as much as a declined table would,
  // the pattern starts again with a larger allowance. Finished tables are kept, so little is lost.
  bool Plan(const CheckedBatch& batch, size_t pattern, const PlanLimits& limits,
            Coverage& coverage) {
    for (Conjunction* side : {&coverage.positives, &coverage.negatives}) {
      side->first_word = side->word_count = side->operand_count = 0;
    }
    coverage.walks.clear();
    const ExampleSet& examples = batch.examples(pattern);
    if (examples.size() == 0) return true;
    bench_.strategy = limits.strategy;
    double allowance =
        limits.strategy != Strategy::kAuto
            ? limits.work
            : (kBaseAllowance + kAllowancePerExample * examples.size()) * limits.table_preference;
    const double work_limit = WorkDone() + limits.work;
    while (true) {
      bench_.allowance.Start(std::min(allowance, limits.work), limits.table_bytes / 8.0);
      bench_.body.Start(LanesOf(examples));
      if (!ReadBody(batch, pattern, bench_) || !eliminator_.Run()) break;
      if (limits.strategy == Strategy::kAuto && eliminator_.LeftSparseTables()) {
        bench_.body.Start(LanesOf(examples));
        if (!ReadBody(batch, pattern, bench_) || !eliminator_.FoldLeaves()) break;
      }
      const double remaining = work_limit - WorkDone();
      allowance = std::max(allowance, bench_.allowance.cheapest_declined());
      const bool can_buy = 2 * allowance < remaining;
      const auto outcome = walks_.Run({.work = can_buy ? allowance : remaining,
                                       .may_give_up_early = can_buy || limits.will_retry});
      if (outcome == WalkPlanner::Outcome::kSolved) Conclude(limits.want_bitsets, coverage);
      if (outcome != WalkPlanner::Outcome::kGaveUp) break;
      if (!can_buy || bench_.executor.interrupted()) return false;
      allowance *= kAllowanceGrowth;
    }
    return !bench_.executor.interrupted();
  }

  size_t bytes() const {
    return sizeof(*this) + bench_.store.bytes() + bench_.allowance.bytes() +
           lanes_.size() * sizeof(ExampleLanes);
  }
  const NodeStore& store() const { return bench_.store; }

 private:
  double WorkDone() const { return bench_.tables.work_done() + walks_.work_done(); }

  ExampleLanes& LanesOf(const ExampleSet& examples) {
    if (examples.serial() != latest_serial_) {
      latest_serial_ = examples.serial();
      latest_lanes_ =
          &lanes_
               .try_emplace(latest_serial_, examples, bench_.executor, bench_.store, bench_.tables)
               .first->second;
    }
    return *latest_lanes_;
  }

  // Brings the solved factors and the leftover sets onto one kind of lanes.
  void Conclude(bool want_bitsets, Coverage& coverage) {
    const Body& body = bench_.body;
    ExampleLanes& lanes = *body.lanes;
    const bool by_value = !want_bitsets && lanes.values_identify_examples() &&
                          std::ranges::none_of(body.solved, [](const Factor& factor) {
                            return factor.Has(kExampleVariable);
                          });
    NodeList sets;
    const auto add = [&](const Node* set) {
      if (sets.size() + 1 < kMaxOperands) return sets.push_back(set);
      sets.back() = bench_.tables.And(sets.back(), set);
    };
    const auto require_member = [&](const Node* set) {
      if (set->size_is_exact) return;
      add(bench_.tables.IfAny(set, by_value ? lanes.Values(0) : lanes.All()));
    };
    for (const uint32_t variable : BitsOf(body.with_set)) require_member(body.sets[variable]);
    for (const Factor& factor : body.solved) {
      if (factor.node->walk != 0) coverage.walks.push_back(factor.node->walk);
      if (factor.Has(kUnitVariable)) {
        require_member(factor.node);
      } else {
        add(by_value ? factor.node : lanes.Lift(factor).node);
      }
    }
    Conjoin(sets, by_value ? lanes.SideValues(true) : lanes.Side(true), coverage.positives);
    Conjoin(sets, by_value ? lanes.SideValues(false) : lanes.Side(false), coverage.negatives);
  }

  Workbench bench_;
  Eliminator eliminator_{bench_};
  WalkPlanner walks_{bench_, eliminator_};
  // An entry is used only while its example set lives, since no later set has its serial.
  absl::node_hash_map<uint64_t, ExampleLanes> lanes_;
  uint64_t latest_serial_ = 0;
  ExampleLanes* latest_lanes_ = nullptr;
};

Planner::Planner(Executor& executor) : stages_(std::make_unique<Stages>(executor)) {}
Planner::~Planner() = default;

bool Planner::Plan(const CheckedBatch& batch, size_t pattern, const PlanLimits& limits,
                   Coverage& coverage) {
  return stages_->Plan(batch, pattern, limits, coverage);
}

size_t Planner::bytes() const { return stages_->bytes(); }
uint64_t Planner::cache_hits() const { return stages_->store().hits(); }
uint64_t Planner::cache_misses() const { return stages_->store().misses(); }

}  // namespace rulecov
