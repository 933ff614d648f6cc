#pragma once

#include <atomic>
#include <list>
#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "core/plan/planner.h"
#include "core/score/cpu_executor.h"

namespace rulecov {

// A planner and its tables: one thread's cache of sub-results for one dataset.
struct Workspace {
  CpuExecutor executor;
  Planner planner{executor};

  size_t bytes() const { return executor.bytes() + planner.bytes(); }
};

// Lends workspaces, keeps them between turns, and holds them all to one budget by dropping whole
// ones: the longest idle first, then those in use. Thread-safe.
class WorkspacePool {
  struct Entry {
    std::weak_ptr<const Dataset> dataset;
    std::unique_ptr<Workspace> workspace = std::make_unique<Workspace>();
    // What the pool's totals hold for it.
    size_t bytes = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
  };

 public:
  explicit WorkspacePool(size_t budget) : budget_(budget) {}

  // A workspace for one turn of one thread, attached to `control`.
  class Lease {
   public:
    Lease(WorkspacePool& pool, const std::shared_ptr<const Dataset>& dataset, RunControl& control);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Workspace* operator->() const { return entry_.workspace.get(); }
    // What one more pattern may add without passing the budget.
    size_t room() const { return pool_.budget_ / (4 * pool_.leases_); }

    // Call between patterns: it may replace the workspace with an empty one.
    void KeepToBudget() {
      if (entry_.workspace->bytes() != entry_.bytes) Settle();
    }

   private:
    void Settle();

    WorkspacePool& pool_;
    RunControl& control_;
    Entry entry_;
  };

  void Forget(const Dataset& dataset);

  size_t budget() const { return budget_; }
  size_t bytes() const { return bytes_; }
  uint64_t hits() const { return hits_; }
  uint64_t misses() const { return misses_; }

 private:
  Entry Take(const std::shared_ptr<const Dataset>& dataset);
  void Account(Entry& entry);
  // Drops idle workspaces, the longest idle first, for which `should_drop` holds.
  template <typename Predicate>
  void DropIdle(Predicate should_drop) ABSL_LOCKS_EXCLUDED(mutex_);

  const size_t budget_;
  std::atomic<size_t> bytes_ = 0;
  std::atomic<size_t> leases_ = 0;
  std::atomic<uint64_t> hits_ = 0;
  std::atomic<uint64_t> misses_ = 0;
  absl::Mutex mutex_;
  std::list<Entry> idle_ ABSL_GUARDED_BY(mutex_);  // The most recently used last.
};

}  // namespace rulecov
