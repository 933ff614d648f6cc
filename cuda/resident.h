#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/memory_budget.h"
#include "core/plan/planner.h"
#include "cuda/chunk.h"
#include "cuda/gpu_options.h"
#include "cuda/memory.h"

namespace rulecov::gpu {

// One dataset on one device: the index blocks that have been used so far, and a planner with its
// bitmaps. It is that planner's executor, and queues each step into a chunk. Not thread-safe.
class Resident final : private Executor {
 public:
  // It does not keep the dataset alive; the batches that it plans do.
  Resident(const std::shared_ptr<const Dataset>& dataset, MemoryPool& pool,
           const GpuOptions& options);

  // Adds a rule to the chunk, or returns false if it would pass `limits.work`. After an error
  // the chunk can still be queued, but nothing more may be planned before DropBitmaps. `borrowed`
  // grows to cover what the planner holds beyond GpuOptions::planner_bytes.
  absl::StatusOr<bool> Plan(const CheckedBatch& batch, uint32_t rule, const PlanLimits& limits,
                            Chunk& chunk, Reservation& borrowed);

  // Forgets all sub-results. No queued work may still use them.
  void DropBitmaps();

  bool Serves(const Dataset& dataset) const { return address_ == &dataset && !expired(); }
  bool expired() const { return dataset_.expired(); }
  size_t bitmap_bytes() const { return bitmaps_.bytes(); }
  size_t planner_bytes() const { return memory_.used(); }
  CacheLookups TakeLookups() { return planner_ ? planner_->TakeLookups() : CacheLookups(); }
  absl::flat_hash_set<uint32_t>& failed_walks() { return failed_walks_; }

 private:
  WorkMemory& memory() override { return memory_; }
  Word* Allocate(size_t words) override;
  const uint32_t* Place(std::span<const uint32_t> block, uint64_t owner) override;
  const void* Stage(std::span<const std::byte> bytes) override;
  void Run(const ScanStep& step, const StepInfo& info) override { Queue(step, info); }
  void Run(const GatherStep& step, const StepInfo& info) override { Queue(step, info); }
  void Run(const ProductStep& step, const StepInfo& info) override { Queue(step, info); }
  std::optional<double> Run(const WalkStep& step, const StepInfo& info) override;
  bool interrupted() const override { return !error_.ok(); }
  std::optional<uint64_t> Inspect(const BitmapView& /*bitmap*/) override { return std::nullopt; }
  void Shrink(Word* /*bitmap*/, size_t /*words*/) override {}

  template <typename Step>
  void Queue(const Step& step, const StepInfo& info);
  const uint32_t* Upload(std::span<const uint32_t> block, DeviceArena& arena);
  template <typename T>
  T* Interrupt(const absl::Status& error);

  std::weak_ptr<const Dataset> dataset_;
  const Dataset* address_;
  DeviceArena blocks_;
  // From each of the dataset's blocks to its copy, which is null until it is first used.
  absl::flat_hash_map<const uint32_t*, const uint32_t*> placed_blocks_;

  // These last as long as the planner, and include the blocks that it makes or requests bring.
  DeviceArena bitmaps_;
  absl::flat_hash_map<std::pair<const uint32_t*, uint64_t>, const uint32_t*> placed_others_;
  absl::flat_hash_set<uint32_t> failed_walks_;
  absl::Status error_;
  WorkMemory memory_;
  std::optional<Planner> planner_;

  // Those of the rule being planned.
  Chunk* chunk_ = nullptr;
  Reservation* borrowed_ = nullptr;
};

}  // namespace rulecov::gpu
