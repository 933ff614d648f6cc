#include "core/cpu/cpu_walk.h"

#include <atomic>
#include <vector>

#include "core/base/mutex.h"
#include "core/cpu/simd.h"
#include "core/cpu/sweeper.h"
#include "core/cpu/walk_budget.h"

namespace rulecov {
namespace {

// Of the lanes that `lane_of` gives for the bits of `wanted`, those that have a solution.
template <typename LaneOf>
[[gnu::flatten]] Word WalkLanes(const WalkStep& step, Word wanted, LaneOf lane_of,
                                WalkBudget::Spender& spender) {
  Walker walker(step);
  Word found = 0;
  for (const uint32_t bit : BitsOf(wanted)) {
    spender.Start(walker, lane_of(bit));
    if (spender.Run(walker) == WalkOutcome::kFound) found |= Word{1} << bit;
    spender.FinishParts(1);
  }
  return found;
}

void WalkWords(const WalkStep& step, RowRange words, WalkBudget& budget) {
  WalkBudget::Spender spender(budget);
  for (uint32_t word = words.begin; word < words.end && !budget.ended(); ++word) {
    const ValueId first = (FirstWord(step.candidates.window) + word) * kWordBits;
    step.out.words[word] = WalkLanes(
        step, step.candidates.words[word], [&](uint32_t bit) { return first + bit; }, spender);
  }
}

// Sweeping wins where most searches fail, and walking where the first guesses succeed. Statistics
// cannot tell which, so both are tried, and the slower keeps a small share of the work.
struct Race {
  static constexpr int64_t kWorkPerTrialWork = 24;

  struct Tally {
    int64_t work = 0;
    int64_t lanes = 0;
  };

  bool sweep_leads() const {
    return swept.lanes > 0 && swept.work * walked.lanes < walked.work * swept.lanes;
  }
  bool SweepsNext() const {
    return sweep_leads() ? walked.work * kWorkPerTrialWork > swept.work
                         : swept.work * kWorkPerTrialWork < walked.work;
  }
  // A block may cost a few times what walking it would.
  int64_t most_rows() const {
    const double work = (sweep_leads() ? 4.0 : 1.0) * kWordBits * walked.work / walked.lanes;
    return std::min(Sweeper::kMaxRows, static_cast<int64_t>(work / Sweeper::kWorkPerRow));
  }

  Tally walked;
  Tally swept;
};

std::vector<ValueId> ListLanes(const SetView& candidates, uint32_t count, const Sweep& sweep) {
  std::vector<ValueId> lanes(count + 1);
  ValueId* next = lanes.data();
  // Few lanes share little in any order.
  if (sweep.lane_order.empty() || count < sweep.lane_order.size() / 8) {
    ForEachMember(candidates, [&](ValueId lane) { *next++ = lane; });
  } else {
    for (const ValueId lane : sweep.lane_order) {
      *next = lane;
      next += candidates.Holds(lane) ? 1 : 0;
    }
  }
  lanes.pop_back();
  return lanes;
}

void RaceLanes(const WalkStep& step, const Sweep& sweep, std::span<const ValueId> lanes, Race& race,
               WalkBudget& budget) {
  constexpr size_t kLanesPerTrialWalk = 8;
  WalkBudget::Spender spender(budget);
  while (!lanes.empty() && !budget.ended()) {
    const bool sweeps = sweep.is_forced || race.SweepsNext();
    const bool is_trial = !sweeps && (race.walked.lanes == 0 || race.sweep_leads());
    const std::span block =
        lanes.first(std::min<size_t>(lanes.size(), is_trial ? kLanesPerTrialWalk : kWordBits));
    const int64_t spent_before = spender.spent();
    std::optional<Word> passed;
    if (sweeps) {
      const int64_t most = sweep.is_forced ? Sweeper::kMaxRows : race.most_rows();
      int64_t rows_left = most;
      passed = spender.sweeper().Run(sweep, block, rows_left);
      if (passed) spender.FinishParts(block.size() - (sweep.is_exact ? 0 : std::popcount(*passed)));
      if (!spender.Spend(Sweeper::WorkOf(most - rows_left))) return;
    }
    Word found = passed.value_or(~Word{0} >> (kWordBits - block.size()));
    if (!passed || !sweep.is_exact) {
      found = WalkLanes(step, found, [&](uint32_t bit) { return block[bit]; }, spender);
    }
    Race::Tally& tally = sweeps ? race.swept : race.walked;
    tally.work += spender.spent() - spent_before;
    tally.lanes += block.size();
    for (const uint32_t bit : BitsOf(found)) {
      Word& word = step.out.words[block[bit] / kWordBits - FirstWord(step.candidates.window)];
      std::atomic_ref(word).fetch_or(Word{1} << block[bit] % kWordBits, std::memory_order_relaxed);
    }
    lanes = lanes.subspan(block.size());
  }
}

}  // namespace

std::optional<double> RunWalk(const WalkStep& step, const StepInfo& info, CpuExecutor& executor) {
  const uint32_t words = step.out.row_words;
  const uint32_t count = simd::CountOnes(step.candidates.words, words);
  WalkBudget budget(info, count, executor);
  if (info.sweep == nullptr) {
    budget.Spread(words, [&](RowRange share) { WalkWords(step, share, budget); });
  } else {
    std::fill_n(step.out.words, words, 0);
    const Charge for_lanes(executor.memory(), (size_t{count} + 1) * sizeof(ValueId));
    const std::vector<ValueId> lanes = ListLanes(step.candidates, count, *info.sweep);
    Mutex mutex;
    Race latest;
    budget.Spread((count + kWordBits - 1) / kWordBits, [&](RowRange blocks) {
      Race race = [&] {
        const MutexLock lock(mutex);
        return latest;
      }();
      const size_t first = size_t{blocks.begin} * kWordBits;
      const size_t size = std::min<size_t>(size_t{blocks.size()} * kWordBits, count - first);
      RaceLanes(step, *info.sweep, std::span(lanes).subspan(first, size), race, budget);
      const MutexLock lock(mutex);
      latest = race;
    });
  }
  if (budget.ended()) return std::nullopt;
  return budget.work_done();
}

}  // namespace rulecov
