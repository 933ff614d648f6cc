#pragma once

#include <atomic>

#include "core/base/arena.h"
#include "core/cpu/run_control.h"
#include "core/cpu/walk_scratch.h"
#include "core/plan/executor.h"

namespace rulecov {

// Runs each step at once, and splits the long ones over the job's threads.
class CpuExecutor final : public Executor {
 public:
  explicit CpuExecutor(WorkMemory& memory) : memory_(memory) {}

  // Must precede each turn of planning; `control` must outlive the turn.
  void Attach(RunControl& control) {
    control_ = &control;
    interrupted_ = false;
  }

  bool is_eager() const override { return true; }
  WorkMemory& memory() override { return memory_; }
  Word* Allocate(size_t words) override {
    ++step_count_;
    return arena_.Allocate<Word>(words);
  }
  const uint32_t* Place(std::span<const uint32_t> block, uint64_t /*owner*/) override {
    return block.data();
  }
  const void* Stage(std::span<const std::byte> bytes) override { return bytes.data(); }

  void Run(const ScanStep& step, const StepInfo& info) override;
  void Run(const GatherStep& step, const StepInfo& info) override;
  void Run(const ProductStep& step, const StepInfo& info) override;
  std::optional<double> Run(const WalkStep& step, const StepInfo& info) override;
  Outcome List(const ListStep& step, const StepInfo& info, TupleSink& sink) override;
  bool interrupted() const override { return interrupted_.load(std::memory_order_relaxed); }

  std::optional<uint64_t> Inspect(const BitmapView& bitmap) override;
  void Shrink(Word* bitmap, size_t words) override { arena_.Rewind(bitmap + words); }

  uint64_t step_count() const { return step_count_; }
  RunControl& control() { return *control_; }
  ScratchPool& scratches() { return scratches_; }

 private:
  template <typename Step>
  void FillInTiles(const Step& step, const StepInfo& info);
  bool ShouldStop();

  WorkMemory& memory_;
  Arena arena_{memory_};
  ScratchPool scratches_{memory_};
  uint64_t step_count_ = 0;
  RunControl* control_ = nullptr;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace rulecov
