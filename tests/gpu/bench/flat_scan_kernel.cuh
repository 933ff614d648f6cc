#pragma once

#include <cuda/atomic>

#include "tests/gpu/bench/flat_scan_kernel.h"

namespace rulecov::gpu {
namespace {

// The baseline: a block for each rule, and the plain flat walk in each thread. Of more examples
// than a block has threads, it takes an even sample.
__global__ void FlatScan(const FlatScanRule* rules, Out<CountFields> counts) {
  const FlatScanRule& task = rules[blockIdx.x];
  const uint64_t thread = threadIdx.x;
  const uint64_t example = task.size <= kBlockSize ? thread : thread * task.size / kBlockSize;
  if (example >= task.size) return;
  if (!FlatWalk(task.rule).Covers(task.examples + example, task.stride)) return;
  uint32_t* side = example < task.positives ? counts.leaves.positives : counts.leaves.negatives;
  ::cuda::atomic_ref<uint32_t, ::cuda::thread_scope_device>(side[blockIdx.x]).fetch_add(1);
}

}  // namespace
}  // namespace rulecov::gpu
