#pragma once

#include <condition_variable>
#include <mutex>

#include "absl/status/status.h"
#include "absl/time/time.h"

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
  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable emptied_;
  int inside_ = 0;
  bool draining_ = false;
};

}  // namespace rulecov
