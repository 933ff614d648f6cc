#pragma once

#include <atomic>
#include <cstdint>

#include "core/plan/executor.h"
#include "core/score/dead_ends.h"
#include "core/score/run_control.h"

namespace rulecov {

// The work that the threads of one walk may do together. Thread-safe.
class FuelTank {
 public:
  // The walk has `parts` to get through, which is how its pace is judged.
  FuelTank(const StepInfo& info, uint32_t parts, const RunControl& control)
      : capacity_(info.work / kWorkPerFuel),
        paced_(info.may_give_up_early),
        parts_(parts),
        control_(control) {}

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
        const WalkOutcome outcome = walker.Run(fuel_, dead_ends_);
        if (outcome != WalkOutcome::kOutOfFuel) return outcome;
      }
      return WalkOutcome::kOutOfFuel;
    }

    void Start(Walker& walker, ValueId lane) {
      dead_ends_.Clear();
      walker.Start(lane);
    }

    void FinishPart() { ++parts_done_; }

   private:
    void Report(int64_t portion) {
      tank_.burnt_ += portion - fuel_;
      tank_.parts_done_ += std::exchange(parts_done_, 0);
      fuel_ = portion;
    }

    bool Refill() {
      Report(0);
      const double progress = static_cast<double>(tank_.parts_done_) / tank_.parts_;
      const double share = tank_.paced_ ? std::min(1.0, kHeadStart + progress) : 1.0;
      const double left = tank_.capacity_ * share - static_cast<double>(tank_.burnt_);
      if (left < 1 || tank_.control_.ShouldStop()) tank_.dry_ = true;
      if (tank_.dry_) return false;
      Report(static_cast<int64_t>(std::min(left, kPortion)));
      return true;
    }

    FuelTank& tank_;
    DeadEnds& dead_ends_ = DeadEnds::OfThisThread();
    int64_t fuel_ = 0;
    uint32_t parts_done_ = 0;
  };

  bool dry() const { return dry_; }
  double work_done() const { return static_cast<double>(burnt_) * kWorkPerFuel; }

 private:
  static constexpr double kPortion = 16384;
  // How far ahead of its pace a walk may burn, as a share of the tank.
  static constexpr double kHeadStart = 0.25;

  double capacity_;
  bool paced_;
  uint32_t parts_;
  const RunControl& control_;
  std::atomic<int64_t> burnt_ = 0;
  std::atomic<uint32_t> parts_done_ = 0;
  std::atomic<bool> dry_ = false;
};

}  // namespace rulecov
