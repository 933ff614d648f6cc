#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

// Errors in gRPC's rich error model.
namespace rulecov {

// Marks an error as worth retrying after `delay`.
absl::Status WithRetryHint(absl::Status status, absl::Duration delay);
std::optional<absl::Duration> RetryHintOf(const absl::Status& status);

// The parts of a grpc::Status.
struct WireError {
  int code = 0;
  std::string message;
  std::string details;  // An encoded google.rpc.Status.
};

// Shortens the text, since it may quote a name of any length and travels in a header.
WireError EncodeError(const absl::Status& status);

// Restores the refusal and the retry hint.
absl::Status DecodeError(const WireError& error);

}  // namespace rulecov
