#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/backend/backend.h"
#include "cuda/pace.h"
#include "cuda/worker.h"

namespace rulecov::gpu {

// Scores a small task that needs every kernel, on the worker and on the CPU, and returns an error
// unless the device gave every answer and all are equal. It also times the device.
absl::StatusOr<GpuCosts> CheckAgainstCpu(const std::shared_ptr<Worker>& worker,
                                         const std::shared_ptr<Backend>& cpu);

}  // namespace rulecov::gpu
