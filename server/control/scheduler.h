#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <vector>

#include "core/base/mutex.h"

namespace rulecov {

// Decides which calls compute. A call works on its own thread, in turns, so an idle server hands
// nothing from one thread to another. Turns go by start-time fair queueing: a new call goes ahead
// of those that have had their share. Thread-safe.
//
// A call ends its turn even in the middle of a hard rule. Some work cannot, such as sorting an
// index. A turn that overruns stops holding up the queue, so the operating system shares the cores,
// and its call waits the longer for its next.
class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;

  // One call's history.
  struct Account {
    Clock::duration waited{};
    Clock::duration worked{};
    Clock::duration next_start{};  // In virtual time.
    Clock::time_point turn_began;
  };

  // It runs `turns` calls at once. A turn overruns when it lasts longer than `overrun`.
  Scheduler(int turns, Clock::duration overrun) : turns_(turns), overrun_(overrun) {}

  // Waits for a turn, which EndTurn must end. A call that is cancelled or past its deadline gets
  // one at once, since all that it has left to do is to say so.
  void BeginTurn(Account& account, const std::atomic<bool>& cancelled,
                 Clock::time_point deadline = Clock::time_point::max());
  void EndTurn(Account& account);

  // Call this after setting a `cancelled` flag, so that a call that waits sees it.
  void WakeCancelled();

  size_t waiting() const;
  // Whether a call that arrives now would get a turn at once, beside the only one that has one.
  bool has_spare_turn() const;

 private:
  struct Waiter {
    const std::atomic<bool>& cancelled;
    std::condition_variable wake;
  };

  void WakeFirst() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t turns_;
  const Clock::duration overrun_;
  mutable Mutex mutex_;
  std::multimap<Clock::duration, Waiter*> waiting_ ABSL_GUARDED_BY(mutex_);  // By virtual start.
  std::vector<Clock::time_point> running_ ABSL_GUARDED_BY(mutex_);  // When each began, in order.
  // The work that a call present all along would have had.
  Clock::duration virtual_time_ ABSL_GUARDED_BY(mutex_) = {};
};

}  // namespace rulecov
