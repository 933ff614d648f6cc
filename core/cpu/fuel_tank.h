#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "core/cpu/cpu_executor.h"

namespace rulecov {

// The work that the threads of one walk may do together. Thread-safe.
class FuelTank {
 public:
  // The walk has `parts` to get through, which is how its pace is judged.
  FuelTank(const StepInfo& info, uint32_t parts, CpuExecutor& executor)
      : capacity_(info.work / kWorkPerFuel),
        paced_(info.may_give_up_early),
        parts_(parts),
        control_(executor.control()),
        memory_(executor.memory()),
        scratches_(executor.scratches()) {}

  // One thread's line to the tank.
  class Line {
   public:
    explicit Line(FuelTank& tank) : tank_(tank) {}
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    ~Line() { Report(0); }

    // Runs the walker to its next solution. kOutOfFuel means that the whole walk must end.
    WalkOutcome Run(Walker& walker) {
      --fuel_;
      while (fuel_ > 0 || Refill()) {
        const WalkOutcome outcome = walker.Run(fuel_, scratch_.dead_ends);
        if (outcome != WalkOutcome::kOutOfFuel) return outcome;
      }
      return WalkOutcome::kOutOfFuel;
    }

    Sweeper& sweeper() { return scratch_.sweeper; }
    int64_t& fuel() { return fuel_; }
    // All that this line has used.
    int64_t burnt() const { return drawn_ - fuel_; }

    // Pays for work that is already done. Returns false if the whole walk must end.
    bool Burn(int64_t fuel) { return (fuel_ -= fuel) > 0 || Refill(); }

    void Start(Walker& walker, ValueId lane) {
      scratch_.dead_ends.Clear();
      walker.Start(lane);
    }

    void FinishParts(uint32_t count) { parts_done_ += count; }

   private:
    void Report(int64_t portion) {
      tank_.burnt_ += portion - fuel_;
      drawn_ += portion - fuel_;
      tank_.parts_done_ += std::exchange(parts_done_, 0);
      fuel_ = portion;
    }

    [[gnu::noinline]] bool Refill() {
      Report(0);
      const double progress = static_cast<double>(tank_.parts_done_) / tank_.parts_;
      const double share = tank_.paced_ ? std::min(1.0, kHeadStart + progress) : 1.0;
      const double left = tank_.capacity_ * share - static_cast<double>(tank_.burnt_);
      if (left < 1 || tank_.memory_.has_run_short() || tank_.control_.ShouldStop())
        tank_.dry_ = true;
      if (tank_.dry_) return false;
      Report(static_cast<int64_t>(std::min(left, kPortion)));
      return true;
    }

    FuelTank& tank_;
    ScratchPool::Lease lease_{tank_.scratches_};
    WalkScratch& scratch_ = *lease_;
    int64_t fuel_ = 0;
    int64_t drawn_ = 0;
    uint32_t parts_done_ = 0;
  };

  // Calls `walk` on ranges that cover `words` words of lanes. What a lane costs is unknown until
  // some have run, so other threads join in only once the walk proves slow.
  template <typename Walk>
  void Spread(uint32_t words, Walk walk) {
    if (control_.threads() == 1) return walk({0, words});
    uint32_t next = 0;
    while (next < words && work_done() < kWorkPerPart && !dry()) {
      const uint32_t end = std::min(words, 2 * next + 1);
      walk({std::exchange(next, end), end});
    }
    if (next == words || dry()) return;
    const uint32_t parts =
        PartsFor(work_done() * words / next, std::min(words - next, 16U * control_.threads()));
    control_.ForEach(parts, [&](uint32_t part) {
      const RowRange share = PartOf(words - next, part, parts);
      walk({next + share.begin, next + share.end});
    });
  }

  // Ends the walk on all threads.
  void Drain() { dry_ = true; }
  bool dry() const { return dry_; }
  double work_done() const { return static_cast<double>(burnt_) * kWorkPerFuel; }

 private:
  static constexpr double kPortion = 16384;
  // How far ahead of its pace a walk may burn, as a share of the tank.
  static constexpr double kHeadStart = 0.25;

  double capacity_;
  bool paced_;
  uint32_t parts_;
  RunControl& control_;
  const WorkMemory& memory_;
  ScratchPool& scratches_;
  std::atomic<int64_t> burnt_ = 0;
  std::atomic<uint32_t> parts_done_ = 0;
  std::atomic<bool> dry_ = false;
};

}  // namespace rulecov
