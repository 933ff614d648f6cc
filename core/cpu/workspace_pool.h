#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <optional>

#include "core/base/memory_budget.h"
#include "core/base/mutex.h"
#include "core/base/turnstile.h"
#include "core/cpu/cpu_executor.h"
#include "core/plan/planner.h"

namespace rulecov {

// A planner and its bitmaps: one thread's cache of sub-results for one dataset.
struct Workspace {
  Workspace() = default;
  explicit Workspace(WorkMemory::Cover cover) : memory(std::move(cover)) {}

  WorkMemory memory;
  CpuExecutor executor{memory};
  Planner planner{executor};
};

// Lends workspaces, keeps them between slices, and reserves their memory before they use it.
//
// A workspace grows into the cache first, which makes room by dropping idle ones, the longest idle
// first. Past that, one that is lent borrows what the budget of its job can spare. If that is not
// enough either, it meets a MemoryShortage and is dropped. Its job may then wait in line for what
// it lacked. Only the first in line holds memory while it waits, and only for workspaces that never
// wait, so all get through in the end.
//
// Thread-safe.
class WorkspacePool {
  struct Entry;

 public:
  explicit WorkspacePool(size_t cache_bytes);
  ~WorkspacePool();

  // A workspace for one slice of one thread, attached to `control`.
  class Lease {
   public:
    Lease(WorkspacePool& pool, const std::shared_ptr<const Dataset>& dataset, RunControl& control,
          MemoryAccount& account);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    // Starts with an empty workspace and `bytes` reserved for it, once other jobs have given them
    // back. It returns early if the job is stopped, and refuses if waiting cannot help.
    absl::Status WaitInLine(size_t bytes);

    // Lets `use` work on one rule, and returns whether it did. After a shortage, the workspace
    // is empty and `wanted()` is the least that the rule needs.
    bool Try(absl::FunctionRef<void(Workspace&)> use);
    size_t wanted() const { return wanted_; }

    // What one more rule may add by choice.
    size_t room() const { return pool_.cache_.limit() / (4 * pool_.leases_); }

   private:
    size_t reserved() const;
    size_t Missing(size_t total) const { return total - std::min(total, reserved()); }
    bool Cover(size_t total);
    void TakeFromCache(size_t total);
    void BorrowSpare(size_t total);
    void KeepToCache();
    void GiveBackUnused();
    void CountLookups();
    void Empty();

    WorkspacePool& pool_;
    RunControl& control_;
    MemoryAccount& account_;
    Reservation borrowed_;
    std::list<Entry> taken_;  // Holds only `entry_`.
    Entry& entry_;
    size_t wanted_ = 0;
    size_t settled_bytes_ = 0;  // What was reserved after the latest rule.
    bool has_waited_ = false;
    bool is_urgent_ = false;  // From the end of its wait to the end of the rule that waited.
  };

  void Forget(const Dataset& dataset);

  const MemoryBudget& cache() const { return cache_; }
  uint64_t hits() const { return hits_; }
  uint64_t misses() const { return misses_; }

 private:
  std::list<Entry> Take(const std::shared_ptr<const Dataset>& dataset);
  // Also drops those whose dataset is gone.
  void DropIdle(const Dataset* dataset);
  bool DropLongestIdle();

  MemoryBudget cache_;
  Turnstile line_;
  std::atomic<bool> someone_waits_ = false;
  std::atomic<size_t> leases_ = 0;
  std::atomic<uint64_t> hits_ = 0;
  std::atomic<uint64_t> misses_ = 0;
  Mutex mutex_;
  std::list<Entry> idle_ ABSL_GUARDED_BY(mutex_);  // The most recently used last.
};

}  // namespace rulecov
