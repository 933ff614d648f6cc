#include "client/cpp/retry.h"

#include <algorithm>
#include <random>

#include "absl/time/clock.h"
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

}  // namespace

bool Retry::WaitAfter(const absl::Status& status) {
  if (status.ok() || !IsWorthRetrying(status)) return false;
  const absl::Time now = absl::Now();
  if (!failing_since_) failing_since_ = now;
  const absl::Time give_up = std::min(deadline_, *failing_since_ + patience_);
  if (now >= give_up || stop_.stop_requested()) return false;

  constexpr absl::Duration kLongestWait = absl::Milliseconds(500);
  const absl::Duration first = RetryHintOf(status).value_or(absl::Milliseconds(5));
  const absl::Duration delay =
      std::max(first, std::min(first * (1 << std::min(failures_++, 10)), kLongestWait));
  // Jitter keeps clients that were refused together from returning together.
  thread_local std::minstd_rand random(std::random_device{}());
  absl::SleepFor(std::min(delay * std::uniform_real_distribution(1.0, 1.5)(random), give_up - now));
  transport_.AwaitConnection(std::min(give_up, absl::Now() + kLongestWait));
  return true;
}

}  // namespace rulecov
