#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/store/checked_batch.h"
#include "cuda/runtime.h"
#include "tests/gpu/bench/flat_scan_kernel.h"

namespace rulecov::gpu {

struct FlatScanResult {
  std::vector<Counts> counts;  // Over the sampled examples.
  double seconds = 0;          // Of the launch, with the data already on the device.
};

// Runs the baseline on an open device. Nothing bounds its time.
absl::StatusOr<FlatScanResult> RunFlatScan(Gpu& gpu, FlatScanKernel kernel,
                                           const CheckedBatch& batch,
                                           std::span<const uint32_t> rules);

}  // namespace rulecov::gpu
