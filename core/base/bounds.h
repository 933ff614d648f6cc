#pragma once

#include <cstdint>

// The device contract, shared by host code and kernels: a walk keeps fixed state of these sizes.

#ifdef __CUDACC__
#define RULECOV_HOST_DEVICE __host__ __device__
#else
#define RULECOV_HOST_DEVICE
#endif

namespace rulecov {

inline constexpr uint32_t kMaxBodyAtoms = 32;
inline constexpr uint32_t kMaxJoinVariables = 32;
inline constexpr uint32_t kMaxAtomArity = 16;
inline constexpr uint32_t kMaxHeadArity = 16;
inline constexpr uint32_t kMaxComparisons = 128;

// Bounds rows per table and distinct values per dataset, so that both index with 31 bits.
inline constexpr uint32_t kMaxRows = 1U << 30;
inline constexpr uint32_t kMaxValues = 1U << 30;

// A value's dense number within one dataset or one ValueTable.
using ValueId = uint32_t;

}  // namespace rulecov
