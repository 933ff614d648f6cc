#include "core/cpu/workspace_pool.h"

#include <utility>

namespace rulecov {
namespace {

// Node ids have 32 bits, and a node takes more than 64 bytes.
constexpr size_t kMaxWorkspaceBytes = size_t{64} << 31;
// Workspaces up to this size pass the line, so that small calls do not wait for large ones.
constexpr size_t kSmallWorkspaceBytes = 8 << 20;
// Kept beyond what is in use, so that most rules leave the shared budgets alone.
constexpr size_t kSlackBytes = 128 << 10;

}  // namespace

struct WorkspacePool::Entry {
  Entry(MemoryBudget& cache, const std::shared_ptr<const Dataset>& dataset)
      : dataset(dataset), cached(cache, MemoryUse::kWork) {}

  bool Serves(const std::shared_ptr<const Dataset>& other) const {
    return !dataset.owner_before(other) && !other.owner_before(dataset);
  }

  const std::weak_ptr<const Dataset> dataset;
  Reservation cached;
  Lease* lease = nullptr;  // Nothing is allocated without one.
  std::optional<Workspace> workspace;
};

WorkspacePool::WorkspacePool(size_t cache_bytes) : cache_(cache_bytes) {}
WorkspacePool::~WorkspacePool() = default;

WorkspacePool::Lease::Lease(WorkspacePool& pool, const std::shared_ptr<const Dataset>& dataset,
                            RunControl& control, MemoryAccount& account)
    : pool_(pool),
      control_(control),
      account_(account),
      borrowed_(account, MemoryUse::kWork),
      taken_(pool.Take(dataset)),
      entry_(taken_.front()),
      settled_bytes_(reserved()) {
  ++pool_.leases_;
  entry_.lease = this;
  if (entry_.workspace) entry_.workspace->executor.Attach(control);
}

WorkspacePool::Lease::~Lease() {
  --pool_.leases_;
  if (!entry_.workspace) return;
  entry_.workspace->executor.scratches().KeepOnlyOne();
  GiveBackUnused();
  if (borrowed_.bytes() > 0) Empty();
  if (!entry_.workspace) return;
  CountLookups();
  const MutexLock lock(pool_.mutex_);
  pool_.idle_.splice(pool_.idle_.end(), taken_);
}

absl::Status WorkspacePool::Lease::WaitInLine(size_t bytes) {
  Empty();
  has_waited_ = is_urgent_ = true;
  absl::Status status;
  const auto gather = [&] {
    pool_.someone_waits_ = true;
    while (status.ok() && !control_.stopped()) {
      TakeFromCache(bytes);
      BorrowSpare(bytes);
      if (Missing(bytes) == 0) break;
      // Datasets are evicted only for what the workspaces of others will not give back.
      const size_t within_reach = pool_.cache_.limit() + account_.budget.reserved(MemoryUse::kWork);
      if (bytes > within_reach) {
        status = borrowed_.Grow(bytes - within_reach);
      } else {
        absl::SleepFor(absl::Milliseconds(1));
      }
    }
    pool_.someone_waits_ = false;
  };
  control_.PauseFor([&] { pool_.line_.Pass(gather, [&] { return control_.stopped(); }); });
  return status;
}

bool WorkspacePool::Lease::Try(absl::FunctionRef<void(Workspace&)> use) {
  const size_t before = entry_.workspace ? entry_.workspace->memory.used() : 0;
  try {
    if (!entry_.workspace) {
      const auto cover = [&entry = entry_](size_t total) { return entry.lease->Cover(total); };
      entry_.workspace.emplace(cover).executor.Attach(control_);
    }
    use(*entry_.workspace);
  } catch (const MemoryShortage& shortage) {
    wanted_ = shortage.wanted - std::min(before, shortage.wanted);
    Empty();
    return false;
  }
  is_urgent_ = false;
  // What it waited for stays with it, since the next rules are likely to need the same.
  if (!has_waited_ && reserved() != settled_bytes_) KeepToCache();
  return true;
}

size_t WorkspacePool::Lease::reserved() const { return entry_.cached.bytes() + borrowed_.bytes(); }

bool WorkspacePool::Lease::Cover(size_t total) {
  if (Missing(total) == 0) return true;
  if (pool_.someone_waits_ && !is_urgent_ && total > kSmallWorkspaceBytes) return false;
  TakeFromCache(total);
  if (is_urgent_) return borrowed_.Grow(Missing(total)).ok();
  BorrowSpare(total);
  return Missing(total) == 0;
}

void WorkspacePool::Lease::TakeFromCache(size_t total) {
  do {
    entry_.cached.GrowByUpTo(Missing(total));
  } while (Missing(total) > 0 && pool_.DropLongestIdle());
}

// A quarter of the budget stays free for the calls that are yet to come.
void WorkspacePool::Lease::BorrowSpare(size_t total) {
  borrowed_.GrowByUpTo(Missing(total),
                       total > kSmallWorkspaceBytes ? account_.budget.limit() / 4 : 0);
}

void WorkspacePool::Lease::KeepToCache() {
  GiveBackUnused();
  // The last quarter of the cache is the room of the rules that are running.
  const size_t most = std::min(pool_.cache_.limit() / 4 * 3, kMaxWorkspaceBytes);
  const auto is_too_full = [&] { return pool_.cache_.reserved() + borrowed_.bytes() > most; };
  while (is_too_full() && pool_.DropLongestIdle()) {
  }
  if (is_too_full() && reserved() >= most / pool_.leases_) Empty();
  settled_bytes_ = reserved();
}

// Also moves what is borrowed into the cache, as far as that has room.
void WorkspacePool::Lease::GiveBackUnused() {
  const size_t kept = std::min(reserved(), entry_.workspace->memory.used() + kSlackBytes);
  entry_.cached.ShrinkTo(kept);
  entry_.cached.GrowByUpTo(kept - entry_.cached.bytes());
  borrowed_.ShrinkTo(kept - entry_.cached.bytes());
}

void WorkspacePool::Lease::CountLookups() {
  const CacheLookups lookups = entry_.workspace->planner.TakeLookups();
  pool_.hits_ += lookups.hits;
  pool_.misses_ += lookups.misses;
}

void WorkspacePool::Lease::Empty() {
  if (entry_.workspace) CountLookups();
  entry_.workspace.reset();
  entry_.cached.ShrinkTo(0);
  borrowed_.ShrinkTo(0);
}

void WorkspacePool::Forget(const Dataset& dataset) { DropIdle(&dataset); }

std::list<WorkspacePool::Entry> WorkspacePool::Take(const std::shared_ptr<const Dataset>& dataset) {
  std::list<Entry> taken;
  {
    const size_t most = someone_waits_ ? kSmallWorkspaceBytes : SIZE_MAX;
    const MutexLock lock(mutex_);
    auto fullest = idle_.end();
    for (auto entry = idle_.begin(); entry != idle_.end(); ++entry) {
      if (!entry->Serves(dataset) || entry->cached.bytes() > most) continue;
      if (fullest == idle_.end() || entry->cached.bytes() >= fullest->cached.bytes())
        fullest = entry;
    }
    if (fullest != idle_.end()) taken.splice(taken.end(), idle_, fullest);
  }
  if (taken.empty()) {
    DropIdle(nullptr);
    taken.emplace_back(cache_, dataset);
  }
  return taken;
}

void WorkspacePool::DropIdle(const Dataset* dataset) {
  std::list<Entry> dropped;  // Freed after the lock is.
  const MutexLock lock(mutex_);
  for (auto entry = idle_.begin(); entry != idle_.end();) {
    const auto current = entry++;
    if (current->dataset.expired() || (dataset && current->dataset.lock().get() == dataset)) {
      dropped.splice(dropped.end(), idle_, current);
    }
  }
}

bool WorkspacePool::DropLongestIdle() {
  std::list<Entry> dropped;  // Freed after the lock is.
  const MutexLock lock(mutex_);
  if (idle_.empty()) return false;
  dropped.splice(dropped.end(), idle_, idle_.begin());
  return true;
}

}  // namespace rulecov
