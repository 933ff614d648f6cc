#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace rulecov {

// Decides which calls compute. A call works on its own thread, in turns, so an idle server hands
// nothing from one thread to another. Turns go by start-time fair queueing: a new call goes ahead
// of those that have had their share. Thread-safe.
//
// Some work cannot be cut short, such as one hard pattern. A turn that overruns stops holding up
// the queue, and its call takes its next turn in a second queue for long work. The operating
// system shares the cores between the two.
class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;

  // One call's history.
  struct Account {
    Clock::duration waited{};
    Clock::duration worked{};
    Clock::duration next_start{};  // In virtual time.
    bool overran = false;
  };

  // Each queue runs `turns` calls at once. A turn overruns when it lasts longer than `overrun`.
  Scheduler(int turns, Clock::duration overrun) : turns_(turns), overrun_(overrun) {}

  // Waits for a turn and returns the result of `work`, or CANCELLED without running it.
  absl::Status Run(Account& account, const std::atomic<bool>& cancelled,
                   absl::FunctionRef<absl::Status()> work);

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
  struct Queue {
    std::multimap<Clock::duration, Waiter*> waiting;  // By virtual start.
    std::vector<Clock::time_point> running;           // When each overruns, in ascending order.

    void WakeFirst() const;
  };

  // Returns the entry that it added to `queue.running`, unless the call was cancelled.
  std::optional<Clock::time_point> Begin(Queue& queue, Account& account,
                                         const std::atomic<bool>& cancelled);
  void End(Queue& queue, Clock::time_point entry, Clock::duration worked);

  const size_t turns_;
  const Clock::duration overrun_;
  mutable std::mutex mutex_;  // Guards all below.
  Queue short_work_;
  Queue long_work_;
  Clock::duration virtual_time_{};  // The work that a call present all along would have had.
};

}  // namespace rulecov
