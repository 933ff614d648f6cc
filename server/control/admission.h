#pragma once

#include <condition_variable>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/base/mutex.h"

namespace rulecov {

// Bounds the calls that run or wait. Thread-safe.
class Admission {
 public:
  explicit Admission(int limit) : limit_(limit) {}

  // Refuses at once, with OVERLOADED or DRAINING. Each success needs one Leave.
  absl::Status Enter();
  void Leave();

  // Refuses all further calls, and waits for those inside. Returns whether they left in time.
  bool Drain(absl::Duration timeout);

  int limit() const { return limit_; }
  int inside() const;
  bool draining() const;

 private:
  const int limit_;
  mutable Mutex mutex_;
  std::condition_variable emptied_;
  int inside_ ABSL_GUARDED_BY(mutex_) = 0;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace rulecov
