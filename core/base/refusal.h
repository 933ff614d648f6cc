#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace rulecov {

// Why input was refused. Each module declares its own reasons as constants; the name travels as
// `google.rpc.ErrorInfo.reason`.
struct Reason {
  std::string_view name;
  absl::StatusCode code = absl::StatusCode::kInvalidArgument;
};

// Where in a batch the cause lies, counted from 0.
struct Place {
  std::optional<uint32_t> pattern;
  std::optional<uint32_t> atom;
};

struct Refusal {
  std::string reason;
  Place place;
  std::string cause;  // The message without its place, for callers that know a file and line.
};

// Returns an error reading "pattern 3, atom 1: cause" from which RefusalOf recovers the parts.
absl::Status Refuse(const Reason& reason, std::string_view cause, const Place& place = {});

std::optional<Refusal> RefusalOf(const absl::Status& status);

// The same refusal at another place. Any other status stays as it is.
absl::Status WithPlace(const absl::Status& status, const Place& place);

bool HasReason(const absl::Status& status, const Reason& reason);

}  // namespace rulecov
