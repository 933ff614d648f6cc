#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/service/options.h"

namespace rulecov::python {

absl::StatusOr<ServiceOptions> ParseServiceFlags(const std::vector<std::string>& flags);

}  // namespace rulecov::python
