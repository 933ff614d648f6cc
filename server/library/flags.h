#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "server/service/options.h"

namespace rulecov {

absl::StatusOr<ServiceOptions> ParseServiceFlags(std::span<const char* const> flags);

}  // namespace rulecov
