#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "core/cpu/cpu_executor.h"

namespace rulecov {

// The work that the threads of one walk may do together. Thread-safe.
class WalkBudget {
 public:
  // The walk has `parts` to get through, which is how its pace is judged.
  WalkBudget(const StepInfo& info, uint32_t parts, CpuExecutor& executor)
      : capacity_(info.work),
        paced_(info.may_give_up_early),
        parts_(parts),
        control_(executor.control()),
        memory_(executor.memory()),
        scratches_(executor.scratches()) {}

  // One thread's account with the budget, from which it draws a part at a time.
  class Spender {
   public:
    explicit Spender(WalkBudget& budget) : budget_(budget) {}
    Spender(const Spender&) = delete;
    Spender& operator=(const Spender&) = delete;
    ~Spender() { Report(0); }

    // Runs the walker to its next solution. kOutOfWork means that the whole walk must end.
    WalkOutcome Run(Walker& walker) {
      left_ -= kWorkPerTest;
      while (left_ > 0 || Draw()) {
        const WalkOutcome outcome = walker.Run(left_, scratch_.dead_ends);
        if (outcome != WalkOutcome::kOutOfWork) return outcome;
      }
      return WalkOutcome::kOutOfWork;
    }

    Sweeper& sweeper() { return scratch_.sweeper; }
    int64_t& work_left() { return left_; }
    // All that it has spent.
    int64_t spent() const { return drawn_ - left_; }

    // Pays for work that is already done. Returns false if the whole walk must end.
    bool Spend(int64_t work) { return (left_ -= work) > 0 || Draw(); }

    void Start(Walker& walker, ValueId lane) {
      scratch_.dead_ends.Clear();
      walker.Start(lane);
    }

    void FinishParts(uint32_t count) { parts_done_ += count; }

   private:
    void Report(int64_t portion) {
      budget_.spent_ += portion - left_;
      drawn_ += portion - left_;
      budget_.parts_done_ += std::exchange(parts_done_, 0);
      left_ = portion;
    }

    [[gnu::noinline]] bool Draw() {
      Report(0);
      const double progress = static_cast<double>(budget_.parts_done_) / budget_.parts_;
      const double share = budget_.paced_ ? std::min(1.0, kHeadStart + progress) : 1.0;
      const double left = budget_.capacity_ * share - static_cast<double>(budget_.spent_);
      if (left < 1 || budget_.memory_.has_run_short() || budget_.control_.ShouldStop())
        budget_.ended_ = true;
      if (budget_.ended_) return false;
      Report(static_cast<int64_t>(std::min(left, kWorkPerPart)));
      return true;
    }

    WalkBudget& budget_;
    ScratchPool::Lease lease_{budget_.scratches_};
    WalkScratch& scratch_ = *lease_;
    int64_t left_ = 0;
    int64_t drawn_ = 0;
    uint32_t parts_done_ = 0;
  };

  // Calls `walk` on ranges that cover `words` words of lanes. What a lane costs is unknown until
  // some have run, so other threads join in only once the walk proves slow.
  template <typename Walk>
  void Spread(uint32_t words, Walk walk) {
    if (control_.threads() == 1) return walk({0, words});
    uint32_t next = 0;
    while (next < words && work_done() < kWorkPerPart && !ended()) {
      const uint32_t end = std::min(words, 2 * next + 1);
      walk({std::exchange(next, end), end});
    }
    if (next == words || ended()) return;
    const uint32_t parts =
        PartsFor(work_done() * words / next, std::min(words - next, 16U * control_.threads()));
    control_.ForEach(parts, [&](uint32_t part) {
      const RowRange share = PartOf(words - next, part, parts);
      walk({next + share.begin, next + share.end});
    });
  }

  // Ends the walk on all threads.
  void End() { ended_ = true; }
  bool ended() const { return ended_; }
  double work_done() const { return static_cast<double>(spent_); }

 private:
  // How far ahead of its pace a walk may spend, as a share of the budget.
  static constexpr double kHeadStart = 0.25;

  double capacity_;
  bool paced_;
  uint32_t parts_;
  RunControl& control_;
  const WorkMemory& memory_;
  ScratchPool& scratches_;
  std::atomic<int64_t> spent_ = 0;
  std::atomic<uint32_t> parts_done_ = 0;
  std::atomic<bool> ended_ = false;
};

}  // namespace rulecov
