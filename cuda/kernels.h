#pragma once

#include "core/steps/steps.h"
#include "core/steps/walk.h"
#include "cuda/kernel.h"

// What the host tells the kernels in kernels.cuh. A step's work is cut into tiles, and a launch
// gives one warp to each tile of many steps, so large and small steps fill the chip alike.
namespace rulecov::gpu {

// One step of a launch.
template <typename Field>
struct TaskFields {
  Field end_tile;  // The tiles of this step and all earlier ones.
  Field offset;    // Where its description lies, in bytes from `staged`.
};

template <typename Field>
struct CountFields {
  Field positives;
  Field negatives;
};

template <typename Field>
struct WordFields {
  Field low;
  Field high;
};

template <typename Field>
struct VerdictFields {
  Field failed;
};

using Task = TaskFields<uint32_t>;
using Counts = CountFields<uint32_t>;
using WordHalves = WordFields<uint32_t>;
using Verdict = VerdictFields<uint32_t>;

struct QueuedWalk {
  WalkStep step;
  uint32_t verdict;  // Its record among the verdicts.
};

// One side of a rule's coverage, to count and perhaps to copy out.
struct Tally {
  Conjunction conjunction;
  uint32_t record;      // Among the counts.
  uint32_t first_word;  // Among the words, if the launch has any.
  bool positive;
};

// A lane that ran out of work.
struct DeferredLane {
  const QueuedWalk* walk;
  ValueId lane;
  uint32_t passed_on;
};

// A lane that does not fit fails its walk.
struct LaneQueue {
  DeferredLane* lanes;
  uint32_t* count;
  uint32_t capacity;
};

// Bounds the time of a launch of walks.
struct WorkLimits {
  uint64_t per_launch;
  uint32_t per_thread;
};

inline constexpr uint32_t kRowsPerScanTile = 16 * kWarpSize;
inline constexpr uint32_t kWordsPerTile = 8 * kWarpSize;
inline constexpr uint32_t kWordsPerGatherTile = 4;
inline constexpr uint32_t kWalkTilesPerWord = kWordBits / kWarpSize;

RULECOV_HOST_DEVICE constexpr uint64_t DivideUp(uint64_t count, uint64_t size) {
  return (count + size - 1) / size;
}

// A scan with a driver is tiled over all rows, so that a key with many rows spreads over warps.
RULECOV_HOST_DEVICE inline RowRange RowsOf(const ScanStep& step) {
  return step.driver.words == nullptr ? step.rows : RowRange{0, step.index.rows};
}

// A product has one thread for each word of its bitmap and each slice of its values. The slices are
// as long as they can be while one step still has threads enough to fill a large chip.
RULECOV_HOST_DEVICE inline uint32_t ValueWordsPerThread(const ProductStep& step) {
  constexpr uint64_t kEnoughThreads = 1 << 17;
  const uint32_t all = WordCount(step.values);
  const uint64_t spread = step.out.word_count() * all / kEnoughThreads + 1;
  return all > 0 && spread > all ? all : static_cast<uint32_t>(spread);
}

RULECOV_HOST_DEVICE inline uint64_t ThreadsOf(const ProductStep& step) {
  return step.out.word_count() * DivideUp(WordCount(step.values), ValueWordsPerThread(step));
}

template <typename... More>
using TileKernel =
    Kernel<Parameter<"tasks", In<TaskFields>>, Parameter<"staged", const std::byte*>, More...>;

struct Kernels {
  TileKernel<> fill;
  TileKernel<> scan;
  TileKernel<> gather;
  TileKernel<> product;
  TileKernel<Parameter<"deferred", LaneQueue>, Parameter<"work", WorkLimits>,
             Parameter<"verdicts", Out<VerdictFields>>>
      walk;
  Kernel<Parameter<"retried", LaneQueue>, Parameter<"deferred", LaneQueue>,
         Parameter<"work", WorkLimits>, Parameter<"verdicts", Out<VerdictFields>>>
      retry;
  TileKernel<Parameter<"counts", Out<CountFields>>, Parameter<"words", Out<WordFields>>> count;
};

// As compiled by nvcc.
const Kernels& CudaKernels();

}  // namespace rulecov::gpu
