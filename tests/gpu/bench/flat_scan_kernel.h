#pragma once

#include "cuda/kernels.h"
#include "tests/reference/flat_walk.h"

namespace rulecov::gpu {

struct FlatScanRule {
  FlatRule rule;
  const ValueId* examples;
  uint32_t stride;
  uint32_t size;
  uint32_t positives;
};

using FlatScanKernel =
    Kernel<Parameter<"patterns", const FlatScanRule*>, Parameter<"counts", Out<CountFields>>>;

// As compiled by nvcc.
FlatScanKernel CudaFlatScan();

}  // namespace rulecov::gpu
