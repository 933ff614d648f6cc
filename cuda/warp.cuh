#pragma once

#include <cub/warp/warp_reduce.cuh>
#include <cuda/atomic>

#include "cuda/kernels.h"

// What the kernels share. Every thread of a warp must reach Ballot and WarpSum together.
namespace rulecov::gpu {

template <typename T>
using Atomic = ::cuda::atomic_ref<T, ::cuda::thread_scope_device>;

// No kernel publishes other memory through an atomic: only the end of a launch does that.
inline constexpr auto kRelaxed = ::cuda::std::memory_order_relaxed;

template <typename T>
__device__ T Min(T a, T b) {
  return a < b ? a : b;
}

__device__ inline uint32_t ThreadInWarp() { return threadIdx.x % kWarpSize; }

__device__ inline uint32_t WarpInGrid() {
  return blockIdx.x * kWarpsPerBlock + threadIdx.x / kWarpSize;
}

__device__ inline uint32_t Ballot(bool vote) { return __ballot_sync(~0U, vote); }

// Only the warp's first thread gets the sum. A warp may call it once.
__device__ inline uint32_t WarpSum(uint32_t value) {
  using Reduce = cub::WarpReduce<uint32_t>;
  __shared__ Reduce::TempStorage storage[kWarpsPerBlock];
  return Reduce(storage[threadIdx.x / kWarpSize]).Sum(value);
}

// Looking first keeps many rows with one projection from queueing up on its word.
__device__ inline void SetBits(Word* word, Word bits) {
  const Atomic<Word> shared(*word);
  if ((shared.load(kRelaxed) & bits) != bits) shared.fetch_or(bits, kRelaxed);
}

__device__ inline void ClearBits(Word* word, Word bits) {
  const Atomic<Word> shared(*word);
  if ((shared.load(kRelaxed) & bits) != 0) shared.fetch_and(~bits, kRelaxed);
}

template <typename Step>
struct Tile {
  const Step* step;  // Null for the spare warps of the last block.
  uint32_t index;    // Among the step's tiles.
};

// The same for all threads of a warp.
template <typename Step>
__device__ Tile<Step> FindTile(const In<TaskFields>& tasks, const std::byte* staged) {
  const uint32_t* ends = tasks.leaves.end_tile;
  const uint32_t task = IndexView::LowerBound(ends, {0, tasks.length}, WarpInGrid() + 1);
  if (task == tasks.length) return {nullptr, 0};
  return {reinterpret_cast<const Step*>(staged + tasks.leaves.offset[task]),
          WarpInGrid() - (task == 0 ? 0 : ends[task - 1])};
}

}  // namespace rulecov::gpu
