#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "absl/time/clock.h"
#include "core/base/mutex.h"

namespace rulecov {

// Calls a function, on a thread of its own, at the time that was set last. Putting the time off
// wakes no thread, so it is cheap enough to do around work of a few microseconds. Thread-safe.
class Alarm {
 public:
  explicit Alarm(std::function<void()> ring)
      : ring_(std::move(ring)), thread_([this](const std::stop_token& stop) { Watch(stop); }) {}

  // Once it returns, no earlier ring is under way.
  void Set(absl::Time when) {
    const MutexLock lock(mutex_);
    rings_at_ = when;
    if (when >= wakes_at_) return;
    wakes_at_ = when;
    brought_forward_.notify_one();
  }

 private:
  void Watch(const std::stop_token& stop) {
    MutexLock lock(mutex_);
    while (!stop.stop_requested()) {
      if (rings_at_ <= absl::Now()) {
        rings_at_ = absl::InfiniteFuture();
        ring_();
      }
      if (wakes_at_ <= absl::Now()) wakes_at_ = rings_at_;
      const absl::Time planned = wakes_at_;
      brought_forward_.wait_until(
          lock, stop, absl::ToChronoTime(planned),
          [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return wakes_at_ < planned; });
    }
  }

  const std::function<void()> ring_;
  Mutex mutex_;
  std::condition_variable_any brought_forward_;
  absl::Time rings_at_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
  absl::Time wakes_at_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();  // Never after that.
  std::jthread thread_;
};

}  // namespace rulecov
