#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/plan/planner.h"
#include "cuda/assignment.h"
#include "cuda/launch.h"

namespace rulecov::gpu {

// What the walks of all launches on one device share. Their kernels never run at the same time.
struct WalkResources {
  std::array<DeferredLane*, 2> queues;
  uint32_t queue_capacity;
  WorkLimits first_work;
  WorkLimits retry_work;
  uint32_t retry_blocks;
};

// Some rules and their new steps, which become one Launch: for each wave a kernel call per kind
// of step, then one call that counts. Methods that add return false if there is no room.
class Chunk {
 public:
  explicit Chunk(ChannelLease channel) : channel_(std::move(channel)) {}

  // Returns the device address, or null.
  std::byte* Stage(std::span<const std::byte> bytes);
  absl::Status Upload(std::span<const std::byte> host, std::byte* device);
  // Neighbouring bitmaps are zeroed together, unless a new allocation starts between them.
  void Zero(std::span<std::byte> bitmap, bool starts_allocation);

  bool Add(const ScanStep& step, const StepInfo& info);
  bool Add(const GatherStep& step, const StepInfo& info);
  bool Add(const ProductStep& step, const StepInfo& info);
  bool Add(const WalkStep& step, const StepInfo& info);
  bool AddRule(uint32_t rule, Coverage coverage, bool want_bitsets);

  // Whether more rules would make the launch too long to cancel, or might not fit.
  bool full() const;

  // After Queue, only the two methods that follow it may be called.
  absl::Status Queue(const Kernels& kernels, const WalkResources& walking);
  // Adds the walks that failed to `failed_walks`, which must hold those of all earlier chunks.
  absl::Status Collect(absl::flat_hash_set<uint32_t>& failed_walks, Assignment& assignment);
  void HandOverAll(Assignment& assignment) const;

 private:
  struct Wave {
    std::vector<Task> scans;
    std::vector<Task> gathers;
    std::vector<Task> products;
    std::vector<Task> walks;
    uint32_t* queue_counts = nullptr;  // Three of them, on the device.
  };

  struct Entry {
    uint32_t rule;
    Coverage coverage;
    uint32_t first_word;  // Its positives' words, then its negatives'.
  };

  template <typename Step>
  bool AddTask(std::vector<Task>& tasks, const Step& step, uint64_t tiles);
  template <typename TileKernel, typename... More>
  void CallTiles(const TileKernel& kernel, const std::vector<Task>& tasks, const More&... more);
  void CallWalks(const Kernels& kernels, const WalkResources& walking, const Wave& wave);

  ChannelLease channel_;
  LaunchSpec spec_;
  std::vector<std::span<std::byte>> bitmaps_;
  std::vector<Task> fills_;
  std::map<uint32_t, Wave> waves_;
  std::vector<Task> tallies_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> walk_serials_;  // By verdict.
  size_t word_count_ = 0;
  uint64_t tiles_ = 0;
  uint64_t lanes_ = 0;
  double work_ = 0;

  std::optional<Output<Counts>> counts_;
  std::optional<Output<WordHalves>> words_;
  std::optional<Output<Verdict>> verdicts_;
  std::optional<Launch> launch_;
};

}  // namespace rulecov::gpu
