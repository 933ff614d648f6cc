#pragma once

#include <cstddef>
#include <cstdint>

namespace rulecov::gpu {

// Each applies to one device. Only tests change those after the first two.
struct GpuOptions {
  // For datasets and bitmaps; 0 takes 80% of what is free when the device is opened.
  size_t memory_bytes = 0;
  // Host memory for what planners remember.
  size_t planner_bytes = size_t{256} << 20;

  size_t slab_bytes = size_t{16} << 20;
  size_t staging_bytes = size_t{16} << 20;
  uint32_t chunk_rules = 2048;

  // Lanes of one wave that may be walked again.
  uint32_t deferred_lanes = 1U << 20;
  // The most work that a thread gets on a lane's first walk, and on a later one.
  uint32_t first_work = 6U << 10;
  uint32_t retry_work = 6U << 15;
  // A launch of walks shares this much work for each warp that the chip holds.
  uint32_t work_per_warp = 6U << 17;
};

}  // namespace rulecov::gpu
