#pragma once

#include "absl/time/time.h"
#include "core/base/memory_budget.h"
#include "core/base/refusal.h"

// Why the server turns down a request that is sound in itself.
namespace rulecov {
namespace reason {

inline constexpr Reason kOverloaded{"OVERLOADED", absl::StatusCode::kResourceExhausted};
inline constexpr Reason kDraining{"DRAINING", absl::StatusCode::kUnavailable};

}  // namespace reason

inline constexpr absl::Duration kRetryDelay = absl::Milliseconds(50);

// Whether the same request may succeed later.
inline bool IsTransient(const absl::Status& status) {
  return HasReason(status, reason::kOverloaded) || HasReason(status, reason::kMemoryExhausted) ||
         HasReason(status, reason::kDraining);
}

}  // namespace rulecov
