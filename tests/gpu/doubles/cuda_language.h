#pragma once

#include <bit>
#include <cstdint>

#include "tests/gpu/doubles/warp_shim.h"

// The words of CUDA C++ that the kernels use. include/ stands in for CUB and libcu++.

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)
#define threadIdx (::rulecov::gpu::shim::CurrentPosition().thread)
#define blockIdx (::rulecov::gpu::shim::CurrentPosition().block)
#define gridDim (::rulecov::gpu::shim::CurrentPosition().blocks)

inline int __popcll(uint64_t word) { return std::popcount(word); }

inline uint32_t __ballot_sync(uint32_t /*all_threads*/, bool vote) {
  uint32_t ballot = 0;
  for (const uint32_t bit : rulecov::gpu::shim::Exchange(vote ? 1U << threadIdx.x % 32 : 0)) {
    ballot |= bit;
  }
  return ballot;
}
