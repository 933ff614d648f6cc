#pragma once

#include "server/backend/make_backend.h"

namespace rulecov {

// The back end for kAuto or kCuda, or why there is no GPU for it. A build has one of two
// definitions.
absl::StatusOr<std::unique_ptr<Backend>> MakeBackendWithGpus(const BackendOptions& options);

}  // namespace rulecov
