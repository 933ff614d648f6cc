#pragma once

#include <optional>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cpp/transport.h"

namespace rulecov {

// Paces the attempts of one operation, backing off further after each that fails.
class Retry {
 public:
  // Gives up once attempts have failed for `patience` with no progress between them.
  Retry(Transport& transport, absl::Duration patience, absl::Time deadline = absl::InfiniteFuture(),
        std::stop_token stop = {})
      : transport_(transport), patience_(patience), deadline_(deadline), stop_(std::move(stop)) {}

  // Waits and returns true if another attempt may get past `status`.
  bool WaitAfter(const absl::Status& status);

  void NoteProgress() {
    failing_since_.reset();
    failures_ = 0;
  }

 private:
  Transport& transport_;
  const absl::Duration patience_;
  const absl::Time deadline_;
  const std::stop_token stop_;
  std::optional<absl::Time> failing_since_;
  int failures_ = 0;
};

}  // namespace rulecov
