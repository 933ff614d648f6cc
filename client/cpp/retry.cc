#include "client/cpp/retry.h"

#include <algorithm>
#include <condition_variable>
#include <random>

#include "absl/time/clock.h"
#include "core/base/mutex.h"
#include "core/base/refusal.h"
#include "proto/wire/errors.h"

namespace rulecov {
namespace {

// The service's own errors say whether to retry, here or on another replica. The others come from
// gRPC, which reports a broken connection under any of these codes.
bool IsWorthRetrying(const absl::Status& status) {
  if (RetryHintOf(status) || absl::IsUnavailable(status)) return true;
  return !RefusalOf(status) && (absl::IsResourceExhausted(status) || absl::IsCancelled(status) ||
                                absl::IsInternal(status) || absl::IsUnknown(status));
}

bool IsBusy(const absl::Status& status) {
  return absl::IsResourceExhausted(status) && RetryHintOf(status);
}

}  // namespace

void SleepUntil(absl::Time end, const std::stop_token& stop) {
  Mutex mutex;
  MutexLock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, absl::ToChronoTime(end),
                                           [] { return false; });
}

bool Retry::WaitAfter(absl::Status& status) {
  if (status.ok() || !IsWorthRetrying(status)) return false;
  const absl::Time now = absl::Now();
  if (!failing_since_) failing_since_ = now;
  const bool all_tried = failures_ + 1 >= transport_.replicas();
  const absl::Time give_up =
      all_tried ? std::min(deadline_, *failing_since_ + patience_) : deadline_;
  const bool limited = IsBusy(status) && time_limit_end_ <= give_up;
  const absl::Time latest = limited ? time_limit_end_ : give_up;
  if (now < latest) BackOff(status, latest);
  if (stop_.stop_requested()) {
    status = absl::CancelledError("the call was cancelled");
    return false;
  }
  out_of_time_ = limited && absl::Now() >= latest;
  if (!limited && absl::Now() >= deadline_) {
    status =
        absl::DeadlineExceededError("the deadline passed after: " + std::string(status.message()));
    return false;
  }
  return now < latest && !out_of_time_;
}

void Retry::BackOff(const absl::Status& status, absl::Time latest) {
  constexpr absl::Duration kLongestWait = absl::Milliseconds(500);
  const absl::Duration first = RetryHintOf(status).value_or(absl::Milliseconds(5));
  const absl::Duration delay =
      std::max(first, std::min(first * (1 << std::min(failures_++, 10)), kLongestWait));
  // Jitter keeps clients that were refused together from returning together.
  thread_local std::minstd_rand random(std::random_device{}());
  const double jitter = std::uniform_real_distribution(1.0, 1.5)(random);
  SleepUntil(std::min(absl::Now() + delay * jitter, latest), stop_);
  if (stop_.stop_requested()) return;
  transport_.AwaitConnection(std::min(latest, absl::Now() + kLongestWait));
}

}  // namespace rulecov
