#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "cuda/kernels.h"
#include "tests/gpu/bench/flat_scan_kernel.h"

namespace rulecov::gpu {

// The product's kernels and the benchmark's baseline, compiled for the warp shim.
const Kernels& EmulatedKernels();
FlatScanKernel EmulatedFlatScan();

// A call of one of them, with its own copy of the arguments.
struct EmulatedCall {
  std::string_view name;
  std::function<void()> run_thread;
  // Every address in its arguments and in the steps that they lead to. It reads device memory.
  std::function<std::vector<const void*>()> addresses;
};

EmulatedCall BindEmulated(const void* kernel, void** arguments);

}  // namespace rulecov::gpu
