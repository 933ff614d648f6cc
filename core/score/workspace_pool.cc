#include "core/score/workspace_pool.h"

#include <utility>

namespace rulecov {
namespace {

// Node ids have 32 bits, and a node takes more than 64 bytes.
constexpr size_t kMaxWorkspaceBytes = size_t{64} << 31;

}  // namespace

template <typename Predicate>
void WorkspacePool::DropIdle(Predicate should_drop) {
  std::list<Entry> dropped;  // Freed after the lock is.
  const absl::MutexLock lock(&mutex_);
  for (auto entry = idle_.begin(); entry != idle_.end();) {
    const auto current = entry++;
    if (!current->dataset.expired() && !should_drop(*current)) continue;
    bytes_ -= current->bytes;
    dropped.splice(dropped.end(), idle_, current);
  }
}

WorkspacePool::Lease::Lease(WorkspacePool& pool, const std::shared_ptr<const Dataset>& dataset,
                            RunControl& control)
    : pool_(pool), control_(control), entry_(pool.Take(dataset)) {
  ++pool_.leases_;
  entry_.workspace->executor.Attach(control);
}

WorkspacePool::Lease::~Lease() {
  pool_.Account(entry_);
  --pool_.leases_;
  {
    const absl::MutexLock lock(&pool_.mutex_);
    pool_.idle_.push_back(std::move(entry_));
  }
  if (pool_.bytes_ > pool_.budget_) {
    pool_.DropIdle([&](const Entry&) { return pool_.bytes_ > pool_.budget_; });
  }
}

void WorkspacePool::Lease::Settle() {
  pool_.Account(entry_);
  // The last quarter of the budget is the room of the patterns that are running.
  const size_t most = std::min(pool_.budget_ / 4 * 3, kMaxWorkspaceBytes);
  if (pool_.bytes_ <= most) return;
  pool_.DropIdle([&](const Entry&) { return pool_.bytes_ > most; });
  if (pool_.bytes_ <= most || entry_.bytes < most / pool_.leases_) return;
  pool_.bytes_ -= entry_.bytes;
  entry_ = {entry_.dataset};
  entry_.workspace->executor.Attach(control_);
}

WorkspacePool::Entry WorkspacePool::Take(const std::shared_ptr<const Dataset>& dataset) {
  {
    const absl::MutexLock lock(&mutex_);
    auto fullest = idle_.end();
    for (auto entry = idle_.begin(); entry != idle_.end(); ++entry) {
      if (entry->dataset.owner_before(dataset) || dataset.owner_before(entry->dataset)) continue;
      if (fullest == idle_.end() || entry->bytes >= fullest->bytes) fullest = entry;
    }
    if (fullest != idle_.end()) {
      Entry taken = std::move(*fullest);
      idle_.erase(fullest);
      return taken;
    }
  }
  DropIdle([](const Entry&) { return false; });
  return {dataset};
}

void WorkspacePool::Account(Entry& entry) {
  const Workspace& workspace = *entry.workspace;
  const size_t bytes = workspace.bytes();
  bytes_ += bytes - std::exchange(entry.bytes, bytes);
  const uint64_t hits = workspace.planner.cache_hits();
  hits_ += hits - std::exchange(entry.hits, hits);
  const uint64_t misses = workspace.planner.cache_misses();
  misses_ += misses - std::exchange(entry.misses, misses);
}

void WorkspacePool::Forget(const Dataset& dataset) {
  DropIdle([&](const Entry& entry) { return entry.dataset.lock().get() == &dataset; });
}

}  // namespace rulecov
