#include "server/service/options.h"

#include <algorithm>

#include "server/control/host.h"

namespace rulecov {

absl::StatusOr<ServiceLimits> LimitsFor(const ServiceOptions& options) {
  constexpr size_t kMiB = 1 << 20;
  const HostLimits host = ReadHostLimits();
  ServiceLimits limits;
  limits.threads = options.threads.value_or(host.cores);
  limits.max_calls = options.max_calls;
  // The last fifth is for code, stacks and what malloc holds back.
  limits.memory_bytes = options.memory_bytes.value_or(host.memory_bytes / 5 * 4);
  if (limits.memory_bytes < 64 * kMiB) {
    return absl::InvalidArgumentError("--memory must be at least 64MiB");
  }
  limits.cache_bytes = options.cache_bytes.value_or(limits.memory_bytes / 4);
  if (limits.cache_bytes > limits.memory_bytes / 2) {
    return absl::InvalidArgumentError("--cache must be at most half of --memory");
  }
  const size_t largest_message = std::min(limits.memory_bytes / 16, 1024 * kMiB);
  limits.max_message_bytes =
      options.max_message_bytes.value_or(std::min(64 * kMiB, largest_message));
  if (limits.max_message_bytes < 2 * kMiB || limits.max_message_bytes > largest_message) {
    return absl::InvalidArgumentError(
        "--max-message must be from 2MiB to 1GiB, and at most a sixteenth of --memory");
  }
  limits.transport_bytes =
      std::min(limits.memory_bytes / 4, std::max(512 * kMiB, 4 * limits.max_message_bytes));
  limits.working_bytes = limits.memory_bytes - limits.cache_bytes - limits.transport_bytes;
  return limits;
}

}  // namespace rulecov
