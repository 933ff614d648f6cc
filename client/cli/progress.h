#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "absl/synchronization/notification.h"
#include "core/base/mutex.h"

namespace rulecov {

// Shows a bar on stderr once work has taken a while, if stderr is a terminal, and erases it at the
// end.
class Progress {
 public:
  // With a total of 0, it shows only the time so far.
  Progress(const char* activity, size_t total);
  ~Progress();

  void Advance(size_t steps) { done_ += steps; }
  // Replaces the text after the bar.
  void Note(std::string note);

 private:
  void Draw(const char* activity, size_t total);

  std::atomic<size_t> done_ = 0;
  Mutex mutex_;
  std::string note_ ABSL_GUARDED_BY(mutex_);
  absl::Notification finished_;
  std::jthread painter_;
};

}  // namespace rulecov
