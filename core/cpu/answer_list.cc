#include <array>
#include <mdspan>
#include <ranges>

#include "core/base/status_macros.h"
#include "core/cpu/answers.h"
#include "core/cpu/simd.h"
#include "core/cpu/tuple_sink.h"
#include "core/plan/open_rule.h"

namespace rulecov {
namespace {

// Spells out the tuples of a rule's head, one after another.
class HeadCollector final : public TupleSink {
 public:
  HeadCollector(std::span<const Argument> head, WorkMemory& memory)
      : head_(head), cells_(&memory) {}

  void Start(const ListStep& step) override {
    const MutexLock lock(mutex_);
    columns_ = step.columns;
    cells_.clear();
    count_ = 0;
    if (step.form != ListStep::Form::kAllCombinations) return;
    // Their number is known, so too many are refused before the first is made.
    constexpr double kMoreThanAnyMemory = 1e15;
    auto cells = static_cast<double>(head_.size());
    for (const auto& [variable, values] : columns_) {
      cells *= static_cast<double>(simd::CountOnes(values.words, WordCount(values.window)));
    }
    cells_.reserve(static_cast<size_t>(std::min(cells, kMoreThanAnyMemory)));
  }

  void ReceivePart(absl::FunctionRef<void(Receiver)> produce) override {
    produce([&](const TupleBlock& block) {
      const MutexLock lock(mutex_);
      ForEachTuple(block, columns_.size(),
                   [&](std::span<const ValueId> tuple)
                       ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { Add(tuple); });
      return true;
    });
  }

  absl::StatusOr<ListedTuples> Finish(MemoryAccount& account) const {
    const MutexLock lock(mutex_);
    ListedTuples listed{.memory = std::make_shared<Reservation>(account, MemoryUse::kReplies)};
    RULECOV_RETURN_IF_ERROR(listed.memory->Grow(cells_.size() * sizeof(ValueId)));
    listed.rows = {std::vector(head_.size(), std::vector<ValueId>()), count_};
    const std::mdspan cells(cells_.data(), count_, head_.size());
    for (auto [position, column] : std::views::enumerate(listed.rows.columns)) {
      column.resize(count_);
      for (size_t row = 0; row < count_; ++row) column[row] = cells[row, position];
    }
    return listed;
  }

 private:
  void Add(std::span<const ValueId> tuple) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    std::array<ValueId, kVariableCount> values;
    for (const auto [column, value] : std::views::zip(columns_, tuple))
      values[column.variable] = value;
    for (const Argument argument : head_) {
      cells_.push_back(IsConstant(argument) ? ConstantOf(argument) : values[argument]);
    }
    ++count_;
  }

  const std::span<const Argument> head_;
  mutable Mutex mutex_;
  decltype(ListStep::columns) columns_ ABSL_GUARDED_BY(mutex_);
  std::pmr::vector<ValueId> cells_ ABSL_GUARDED_BY(mutex_);
  size_t count_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

Outcome Answer(const Attempt& attempt, const ListMode& mode, ResultChunk& chunk) {
  const OpenRule open(attempt.batch, attempt.rule, mode.object_identity);
  HeadCollector collector(open.head(), attempt.executor.memory());
  const Outcome outcome =
      attempt.planner.List(open.body(), open.outputs(), attempt.limits, collector);
  if (outcome == Outcome::kGaveUp) return outcome;
  if (outcome == Outcome::kNoSolution) collector.Start({.form = ListStep::Form::kWalk});
  chunk.tuples.push_back(collector.Finish(attempt.account));
  return Outcome::kDone;
}

}  // namespace rulecov
