#pragma once

#include <memory>
#include <vector>

#include "cuda/gpu_options.h"
#include "cuda/runtime.h"
#include "server/backend/make_backend.h"

namespace rulecov::gpu {

// MakeBackend for kAuto or kCuda, over the given devices. Those that cannot be opened or that fail
// the start-up check are listed as out of service.
absl::StatusOr<std::unique_ptr<Backend>> AssembleBackend(BackendChoice choice,
                                                         std::shared_ptr<Backend> cpu,
                                                         std::vector<std::unique_ptr<Gpu>> gpus,
                                                         const GpuOptions& options);

}  // namespace rulecov::gpu
