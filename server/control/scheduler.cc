#include "server/control/scheduler.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"

namespace rulecov {

void Scheduler::Queue::WakeFirst() const {
  if (!waiting.empty()) waiting.begin()->second->wake.notify_one();
}

absl::Status Scheduler::Run(Account& account, const std::atomic<bool>& cancelled,
                            absl::FunctionRef<absl::Status()> work) {
  Queue& queue = account.overran ? long_work_ : short_work_;
  const Clock::time_point arrived = Clock::now();
  const std::optional<Clock::time_point> entry = Begin(queue, account, cancelled);
  const Clock::time_point began = Clock::now();
  account.waited += began - arrived;
  if (!entry) return absl::CancelledError("the call was cancelled");
  const absl::Cleanup end = [&] {
    const Clock::duration worked = Clock::now() - began;
    account.worked += worked;
    account.overran = worked > overrun_;
    account.next_start += worked;
    End(queue, *entry, worked);
  };
  return work();
}

std::optional<Scheduler::Clock::time_point> Scheduler::Begin(Queue& queue, Account& account,
                                                             const std::atomic<bool>& cancelled) {
  Waiter waiter{cancelled};
  std::unique_lock lock(mutex_);
  account.next_start = std::max(account.next_start, virtual_time_);
  const auto place = queue.waiting.emplace(account.next_start, &waiter);
  const absl::Cleanup leave = [&] {
    queue.waiting.erase(place);
    queue.WakeFirst();
  };
  while (!cancelled) {
    const bool first = place == queue.waiting.begin();
    const Clock::time_point now = Clock::now();
    const Clock::time_point free_at =
        queue.running.size() < turns_ ? now : queue.running[queue.running.size() - turns_];
    if (first && free_at <= now) {
      return queue.running.emplace_back(&queue == &short_work_ ? now + overrun_
                                                               : Clock::time_point::max());
    }
    if (first && &queue == &short_work_) {
      waiter.wake.wait_until(lock, free_at);
    } else {
      waiter.wake.wait(lock);
    }
  }
  return std::nullopt;
}

void Scheduler::End(Queue& queue, Clock::time_point entry, Clock::duration worked) {
  const std::lock_guard lock(mutex_);
  const auto present =
      static_cast<int64_t>(short_work_.waiting.size() + short_work_.running.size() +
                           long_work_.waiting.size() + long_work_.running.size());
  virtual_time_ += worked / present;
  queue.running.erase(std::ranges::find(queue.running, entry));
  queue.WakeFirst();
}

void Scheduler::WakeCancelled() {
  const std::lock_guard lock(mutex_);
  for (const Queue* queue : {&short_work_, &long_work_}) {
    for (const auto& [start, waiter] : queue->waiting) {
      if (waiter->cancelled) waiter->wake.notify_one();
    }
  }
}

bool Scheduler::has_spare_turn() const {
  const std::lock_guard lock(mutex_);
  return turns_ > 1 && short_work_.running.size() + long_work_.running.size() <= 1;
}

size_t Scheduler::waiting() const {
  const std::lock_guard lock(mutex_);
  return short_work_.waiting.size() + long_work_.waiting.size();
}

}  // namespace rulecov
