#include "core/cpu/cpu_listing.h"

#include <array>
#include <optional>

#include "core/cpu/distinct_tuples.h"
#include "core/cpu/simd.h"
#include "core/cpu/walk_budget.h"

namespace rulecov {
namespace {

void ListPairBitmaps(const ListStep& step, TupleSink::Receiver receive) {
  Window firsts = step.columns[0].values.window;
  Window seconds = step.columns[1].values.window;
  for (const BitmapView& bitmap : step.bitmaps) {
    firsts = firsts.Intersect(bitmap.windows[1 - bitmap.lane_dimension]);
    seconds = seconds.Intersect(bitmap.lanes());
  }
  bool wants_more = seconds.size > 0;
  ForEachMember(step.columns[0].values, [&](ValueId first) {
    if (!wants_more || !firsts.Holds(first)) return;
    Conjunction row{
        FirstWord(seconds), WordCount(seconds), 1, {step.columns[1].values.From(seconds)}};
    for (const BitmapView& bitmap : step.bitmaps) {
      const size_t key = first - bitmap.windows[1 - bitmap.lane_dimension].first;
      row.operands[row.operand_count++] =
          SetView{bitmap.words + key * bitmap.row_words, bitmap.lanes()}.From(seconds);
    }
    wants_more = receive(PairRow{first, row});
  });
}

// Lists the tuples of some values of the first column: 64 of them at once where a sweep can, and
// otherwise one at a time by the walk. A walk may reach a tuple in many ways, but only from its own
// first value, so it needs to remember no more than the tuples of that one.
class ListingWalk {
 public:
  ListingWalk(const ListStep& step, WalkBudget& budget, WorkMemory& memory,
              TupleSink::Receiver receive)
      : step_(step), budget_(budget), memory_(memory), receive_(receive) {}

  // Returns whether the receiver wants more.
  [[gnu::flatten]] bool Run(RowRange words) {
    std::array<ValueId, 2 * kWordBits> waiting;
    size_t count = 0;
    for (uint32_t word = words.begin; word < words.end && wants_more_ && !budget_.ended(); ++word) {
      step_.walk.candidates.ForEachIn(word, [&](ValueId first) { waiting[count++] = first; });
      while (count >= (word + 1 < words.end ? kWordBits : 1) && wants_more_) {
        const std::span block =
            std::span(waiting).first(count).last(std::min<size_t>(count, kWordBits));
        if (!step_.sweep || !Swept(block)) {
          for (const ValueId first : block) {
            if (wants_more_) step_.columns.size() == 2 ? WalkPairs(first) : WalkWideTuples(first);
            spender_.FinishParts(1);
          }
        }
        count -= block.size();
      }
    }
    return wants_more_;
  }

 private:
  void WalkPairs(ValueId first) {
    const auto& [variable, values] = step_.columns[1];
    DistinctValues& seconds = seconds_ ? *seconds_ : seconds_.emplace(values.window, memory_);
    const uint32_t level = step_.last_listed_level;
    for (spender_.Start(walker_, first); spender_.Run(walker_) == WalkOutcome::kFound;
         walker_.Resume(level)) {
      seconds.Add(walker_.value(variable));
      if (level + 1 < step_.walk.level_count) continue;
      walker_.ListLastLevel(spender_.work_left(), [&](ValueId second) { seconds.Add(second); });
    }
    if (seconds.list().empty()) return;
    wants_more_ = receive_(PairGroup{first, seconds});
    seconds.Clear();
  }

  [[gnu::noinline]] void WalkWideTuples(ValueId first) {
    DistinctTuples tuples(step_.columns.size(), memory_);
    std::array<ValueId, kMaxHeadArity> storage{};
    const std::span tuple = std::span(storage).first(step_.columns.size());
    for (spender_.Start(walker_, first); spender_.Run(walker_) == WalkOutcome::kFound;
         walker_.Resume(step_.last_listed_level)) {
      for (size_t i = 0; i < tuple.size(); ++i) tuple[i] = walker_.value(step_.columns[i].variable);
      tuples.Add(tuple);
    }
    if (!tuples.cells().empty()) wants_more_ = receive_(WideTuples{tuples.cells()});
  }

  // Returns false if the values reach too many rows for a sweep.
  [[gnu::noinline]] bool Swept(std::span<const ValueId> firsts) {
    const Sweep& sweep = *step_.sweep;
    Sweeper& sweeper = spender_.sweeper();
    int64_t rows_left = Sweeper::kMaxRows;
    const std::optional<Word> lanes = sweeper.Run(sweep, firsts, rows_left);
    if (lanes.value_or(0) != 0) {
      ConfirmDoubtful(firsts);
      const auto paired_in = [&](const IndexView& pairs, Word wanted) {
        rows_left -= sweeper.KeepPaired(sweep, firsts, wanted, pairs);
        return sweeper.Listed(sweep);
      };
      wants_more_ = receive_(SweptPairs{firsts, *lanes, sweeper.Listed(sweep), paired_in});
    }
    spender_.Spend(Sweeper::WorkOf(Sweeper::kMaxRows - rows_left));
    if (lanes) spender_.FinishParts(firsts.size());
    return lanes.has_value();
  }

  void ConfirmDoubtful(std::span<const ValueId> firsts) {
    Walker walker(step_.confirmation);
    for (const Sweeper::Entry& second : spender_.sweeper().Doubtful()) {
      walker.Bind(step_.columns[1].variable, second.value);
      Word found = 0;
      for (const uint32_t lane : BitsOf(second.lanes)) {
        spender_.Start(walker, firsts[lane]);
        if (spender_.Run(walker) == WalkOutcome::kFound) found |= Word{1} << lane;
      }
      if (found != 0) spender_.sweeper().Confirm(*step_.sweep, second.value, found);
    }
  }

  const ListStep& step_;
  WalkBudget& budget_;
  WorkMemory& memory_;
  const TupleSink::Receiver receive_;
  WalkBudget::Spender spender_{budget_};
  Walker walker_{step_.walk};
  std::optional<DistinctValues> seconds_;  // Made on first use, since sweeps may leave no walk.
  bool wants_more_ = true;
};

Outcome ListByWalk(const ListStep& step, const StepInfo& info, CpuExecutor& executor,
                   TupleSink& sink) {
  const SetView& firsts = step.walk.candidates;
  WalkBudget budget(info, simd::CountOnes(firsts.words, WordCount(firsts.window)), executor);
  std::atomic<bool> has_enough = false;
  budget.Spread(WordCount(firsts.window), [&](RowRange words) {
    sink.ReceivePart([&](TupleSink::Receiver receive) {
      if (ListingWalk(step, budget, executor.memory(), receive).Run(words)) return;
      has_enough = true;
      budget.End();
    });
  });
  return budget.ended() && !has_enough ? Outcome::kGaveUp : Outcome::kDone;
}

}  // namespace

Outcome RunListing(const ListStep& step, const StepInfo& info, CpuExecutor& executor,
                   TupleSink& sink) {
  sink.Start(step);
  switch (step.form) {
    case ListStep::Form::kAllCombinations:
      sink.ReceivePart(
          [&](TupleSink::Receiver receive) { receive(AllCombinations{step.columns}); });
      return Outcome::kDone;
    case ListStep::Form::kPairBitmaps:
      sink.ReceivePart([&](TupleSink::Receiver receive) { ListPairBitmaps(step, receive); });
      return Outcome::kDone;
    case ListStep::Form::kWalk:
      return ListByWalk(step, info, executor, sink);
  }
  std::unreachable();
}

}  // namespace rulecov
