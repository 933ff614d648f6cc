#pragma once

#include <functional>
#include <memory>

#include "absl/time/clock.h"
#include "core/backend/backend.h"
#include "cuda/pace.h"

namespace rulecov::gpu {

// Runs each slice of a batch on the side that Pace expects to be faster. `gpu` must stand in front
// of `cpu`, as MakeGpuBackend's result does.
std::unique_ptr<Backend> MakeAutoBackend(std::shared_ptr<Backend> cpu, std::unique_ptr<Backend> gpu,
                                         const GpuCosts& costs,
                                         std::function<absl::Time()> now = absl::Now);

}  // namespace rulecov::gpu
