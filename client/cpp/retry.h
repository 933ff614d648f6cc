#pragma once

#include <optional>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cpp/transport.h"

namespace rulecov {

// Returns early once `stop` is requested.
void SleepUntil(absl::Time end, const std::stop_token& stop);

// Paces the attempts of one operation, backing off further after each that fails.
class Retry {
 public:
  // Gives up once attempts have failed for `patience` with no progress between them, and each
  // replica may have had one. A server that is busy is waited for only until `time_limit_end`.
  Retry(Transport& transport, absl::Duration patience, absl::Time deadline = absl::InfiniteFuture(),
        std::stop_token stop = {}, absl::Time time_limit_end = absl::InfiniteFuture())
      : transport_(transport),
        patience_(patience),
        deadline_(deadline),
        stop_(std::move(stop)),
        time_limit_end_(time_limit_end) {}

  // Waits and returns true if another attempt may get past `status`. If the deadline or a stop
  // forbids that attempt, `status` is changed to say so.
  bool WaitAfter(absl::Status& status);

  // Whether WaitAfter gave up for the time limit. That is no error: what is left is unfinished.
  bool out_of_time() const { return out_of_time_; }

  void NoteProgress() {
    failing_since_.reset();
    failures_ = 0;
  }

 private:
  void BackOff(const absl::Status& status, absl::Time latest);

  Transport& transport_;
  const absl::Duration patience_;
  const absl::Time deadline_;
  const std::stop_token stop_;
  const absl::Time time_limit_end_;
  std::optional<absl::Time> failing_since_;
  int failures_ = 0;
  bool out_of_time_ = false;
};

}  // namespace rulecov
