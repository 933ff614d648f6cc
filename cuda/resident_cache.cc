#include "cuda/resident_cache.h"

namespace rulecov::gpu {

ResidentCache::ResidentCache(Gpu& gpu, size_t budget, const GpuOptions& options)
    : options_(options), pool_(gpu, budget, [this] { return EvictOldest(); }) {}

std::unique_ptr<Resident> ResidentCache::Take(const std::shared_ptr<const Dataset>& dataset) {
  const MutexLock lock(mutex_);
  taken_ = dataset.get();
  idle_.remove_if([](const auto& resident) { return resident->expired(); });
  for (auto entry = idle_.begin(); entry != idle_.end(); ++entry) {
    if (!(*entry)->Serves(*dataset)) continue;
    std::unique_ptr<Resident> resident = std::move(*entry);
    idle_.erase(entry);
    return resident;
  }
  return std::make_unique<Resident>(dataset, pool_, options_);
}

void ResidentCache::Keep(std::unique_ptr<Resident> resident) {
  const MutexLock lock(mutex_);
  if (std::exchange(taken_, nullptr) == nullptr) return;
  idle_.push_front(std::move(resident));
  size_t planner_bytes = 0;
  for (const auto& kept : idle_) {
    if (planner_bytes + kept->planner_bytes() > options_.planner_bytes) kept->DropBitmaps();
    planner_bytes += kept->planner_bytes();
  }
}

void ResidentCache::Forget(const Dataset& dataset) {
  const MutexLock lock(mutex_);
  if (taken_ == &dataset) taken_ = nullptr;
  idle_.remove_if([&](const auto& resident) { return resident->Serves(dataset); });
}

bool ResidentCache::EvictOldest() {
  const MutexLock lock(mutex_);
  if (idle_.empty()) return false;
  idle_.pop_back();
  return true;
}

}  // namespace rulecov::gpu
