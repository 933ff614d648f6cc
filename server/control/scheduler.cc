#include "server/control/scheduler.h"

#include <algorithm>

namespace rulecov {

void Scheduler::BeginTurn(Account& account, const std::atomic<bool>& cancelled,
                          Clock::time_point deadline) {
  Waiter waiter{cancelled};
  MutexLock lock(mutex_);
  const Clock::time_point arrived = Clock::now();
  account.next_start = std::max(account.next_start, virtual_time_);
  const auto place = waiting_.emplace(account.next_start, &waiter);
  Clock::time_point now = arrived;
  for (; !cancelled; now = Clock::now()) {
    Clock::time_point due = deadline;
    if (place == waiting_.begin()) {
      if (running_.size() < turns_) break;
      due = std::min(due, running_[running_.size() - turns_] + overrun_);
    }
    if (due <= now) break;
    // Some builds of libstdc++ convert the time to another clock, which the largest overflows.
    waiter.wake.wait_until(lock, std::min(due, now + std::chrono::hours(1)));
  }
  waiting_.erase(place);
  WakeFirst();
  account.waited += now - arrived;
  account.turn_began = running_.emplace_back(now);
}

void Scheduler::EndTurn(Account& account) {
  const Clock::duration worked = Clock::now() - account.turn_began;
  account.worked += worked;
  account.next_start += worked;
  const MutexLock lock(mutex_);
  virtual_time_ += worked / (std::ssize(waiting_) + std::ssize(running_));
  running_.erase(std::ranges::find(running_, account.turn_began));
  WakeFirst();
}

void Scheduler::WakeFirst() const {
  if (!waiting_.empty()) waiting_.begin()->second->wake.notify_one();
}

void Scheduler::WakeCancelled() {
  const MutexLock lock(mutex_);
  for (const auto& [start, waiter] : waiting_) {
    if (waiter->cancelled) waiter->wake.notify_one();
  }
}

bool Scheduler::has_spare_turn() const {
  const MutexLock lock(mutex_);
  return turns_ > 1 && running_.size() <= 1;
}

size_t Scheduler::waiting() const {
  const MutexLock lock(mutex_);
  return waiting_.size();
}

}  // namespace rulecov
