#pragma once

#include <memory>

#include "client/cpp/transport.h"
#include "server/service/options.h"

namespace rulecov {

// Runs a service in this process. A call runs its handler on the calling thread, and messages
// change hands without being encoded.
absl::StatusOr<std::unique_ptr<Transport>> MakeLocalTransport(const ServiceOptions& options);

}  // namespace rulecov
