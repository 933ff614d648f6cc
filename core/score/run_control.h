#pragma once

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

#include "absl/time/clock.h"
#include "core/score/backend.h"
#include "core/score/dead_ends.h"
#include "core/score/sweeper.h"
#include "core/store/index_view.h"

namespace rulecov {

// What one thread reuses from walk to walk.
struct WalkScratch {
  DeadEnds dead_ends;
  Sweeper sweeper;
};

// The threads of one job, and its reasons to stop. Thread-safe.
class RunControl {
 public:
  RunControl(int threads, const ScoreOptions& options)
      : threads_(threads), cancelled_(options.cancelled), deadline_(options.deadline) {}

  int threads() const { return threads_; }
  bool cancelled() const {
    return cancelled_ != nullptr && cancelled_->load(std::memory_order_relaxed);
  }
  bool expired() const { return deadline_ != absl::InfiniteFuture() && absl::Now() >= deadline_; }
  bool ShouldStop() const { return cancelled() || expired(); }

  WalkScratch& scratch() { return scratch_.local(); }
  // No budget counts it, so a job that waits must hold none. Not thread-safe.
  void FreeScratch() { scratch_.clear(); }

  // Calls `run(i)` for each i below `count`, on as many threads as are free.
  template <typename Run>
  void ForEach(uint32_t count, Run run) {
    if (threads_ == 1 || count == 1) {
      for (uint32_t i = 0; i < count; ++i) run(i);
      return;
    }
    arena_.execute([&] {
      // Isolated, so that a thread waiting here does not start on a much longer task.
      tbb::this_task_arena::isolate([&] { tbb::parallel_for(0U, count, run); });
    });
  }

 private:
  int threads_;
  const std::atomic<bool>* cancelled_;
  absl::Time deadline_;
  // One per job, so that the calling thread always has a place in it. It starts on first use.
  tbb::task_arena arena_{threads_};
  tbb::enumerable_thread_specific<WalkScratch, std::allocator<WalkScratch>> scratch_;
};

// Long enough to be worth another thread, and short enough to stop promptly.
inline constexpr double kWorkPerPart = 100'000;

inline uint32_t PartsFor(double work, uint32_t most) {
  return static_cast<uint32_t>(std::clamp<double>(work / kWorkPerPart, 1, std::max(most, 1U)));
}

// Part `index` of `count` near-equal parts of the numbers below `size`.
inline RowRange PartOf(uint32_t size, uint32_t index, uint32_t count) {
  return {static_cast<uint32_t>(uint64_t{size} * index / count),
          static_cast<uint32_t>(uint64_t{size} * (index + 1) / count)};
}

}  // namespace rulecov
