#pragma once

#include <list>

#include "core/base/mutex.h"
#include "core/base/work_memory.h"
#include "core/cpu/dead_ends.h"
#include "core/cpu/sweeper.h"

namespace rulecov {

// What a thread reuses from walk to walk.
struct WalkScratch {
  explicit WalkScratch(WorkMemory& memory) : dead_ends(memory), sweeper(memory) {}

  DeadEnds dead_ends;
  Sweeper sweeper;
};

// Holds one WalkScratch for each thread that walks at the same time. Thread-safe.
class ScratchPool {
 public:
  explicit ScratchPool(WorkMemory& memory) : memory_(memory) {}

  class Lease {
   public:
    explicit Lease(ScratchPool& pool) : pool_(pool) {
      const MutexLock lock(pool_.mutex_);
      if (pool_.idle_.empty()) pool_.idle_.emplace_back(pool_.memory_);
      taken_.splice(taken_.end(), pool_.idle_, pool_.idle_.begin());
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      // A shortage may have struck in the middle of a sweep.
      if (pool_.memory_.has_run_short()) return;
      const MutexLock lock(pool_.mutex_);
      pool_.idle_.splice(pool_.idle_.begin(), taken_);
    }

    WalkScratch& operator*() { return taken_.front(); }

   private:
    ScratchPool& pool_;
    std::list<WalkScratch> taken_;
  };

  void KeepOnlyOne() {
    const MutexLock lock(mutex_);
    while (idle_.size() > 1) idle_.pop_back();
  }

 private:
  WorkMemory& memory_;
  Mutex mutex_;
  std::list<WalkScratch> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rulecov
