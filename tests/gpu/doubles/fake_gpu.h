#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>

#include "cuda/gpu_options.h"
#include "cuda/runtime.h"

namespace rulecov::gpu {

// How a test steers and watches a fake device.
struct FakeControls {
  static constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

  // From the call with this number on, all calls fail and queued work is lost.
  uint64_t break_at_call = kNever;
  // The call with this number, unless it waits or frees, is out of memory.
  uint64_t starve_call = kNever;
  size_t memory_bytes = size_t{1} << 30;
  std::string skipped_kernel;  // It is launched, but does nothing.
  std::function<void()> on_launch;

  uint64_t calls = 0;
  uint64_t allocations = 0;
  uint64_t uploaded_bytes = 0;
  uint64_t queued = 0;           // Operations that have not run yet.
  uint64_t overlapped_work = 0;  // Uploads queued while another stream had work queued.
  size_t live_bytes = 0;
  std::map<std::string, uint64_t> kernels_run;
};

// A device whose kernels run in the warp shim. No queued work runs before a stream is drained, and
// streams then run in any order that their marks allow. It aborts on a copy that leaves its
// allocation and on a kernel that is given a host address.
std::unique_ptr<Gpu> MakeFakeGpu(FakeControls& controls);

// Sizes so small that small tasks need several chunks and retries, with each bitmap an allocation.
inline constexpr GpuOptions kSmallGpuOptions{.slab_bytes = 8,
                                             .staging_bytes = size_t{256} << 10,
                                             .chunk_rules = 7,
                                             .deferred_lanes = 256,
                                             .first_work = 24 * kWorkPerTest,
                                             .retry_work = 8192 * kWorkPerTest};

}  // namespace rulecov::gpu
