#pragma once

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

#include "absl/time/clock.h"
#include "core/backend/backend.h"
#include "core/base/mutex.h"
#include "core/store/index_view.h"

namespace rulecov {

// The threads of one job, and its reasons to pause or stop. Thread-safe, but for the two setters.
class RunControl {
 public:
  RunControl(int threads, const ScoreOptions& options)
      : threads_(threads),
        cancelled_(options.cancelled),
        deadline_(options.deadline),
        pause_(options.pause) {}

  int threads() const { return threads_; }
  void set_threads(int threads);
  // Work that goes on past this time pauses every few milliseconds.
  void set_slice_end(absl::Time end);

  bool cancelled() const {
    return cancelled_ != nullptr && cancelled_->load(std::memory_order_relaxed);
  }
  bool expired() const { return deadline_ != absl::InfiniteFuture() && absl::Now() >= deadline_; }
  bool stopped() const { return cancelled() || expired(); }

  // Long work asks this at least once a millisecond, on each of its threads. It is also where that
  // work pauses for other jobs.
  bool ShouldStop() {
    if (pause_ && absl::GetCurrentTimeNanos() >= next_pause_) PauseIfDue();
    return stopped();
  }
  // Calls `wait` while other jobs have the cores.
  void PauseFor(absl::FunctionRef<void()> wait);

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
  void PauseIfDue();
  void Pause(absl::FunctionRef<void()> wait) ABSL_EXCLUSIVE_LOCKS_REQUIRED(pause_mutex_);

  int threads_;
  const std::atomic<bool>* const cancelled_;
  const absl::Time deadline_;
  const ScoreOptions::Pause pause_;
  std::atomic<int64_t> next_pause_ = 0;  // In nanoseconds since 1970.
  Mutex pause_mutex_;
  // One per job, so that the calling thread always has a place in it. It starts on first use.
  tbb::task_arena arena_{threads_};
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
