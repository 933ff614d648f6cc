#include "server/control/catalog.h"

#include <algorithm>

namespace rulecov {

Catalog::Lease Catalog::Insert(std::shared_ptr<const Dataset> dataset, Reservation&& memory) {
  const MutexLock lock(mutex_);
  const auto [found, added] = by_id_.try_emplace(dataset->id());
  if (added) {
    found->second = by_age_.insert(
        by_age_.end(), std::make_shared<Entry>(std::move(dataset), std::move(memory), on_free_));
  }
  by_age_.splice(by_age_.end(), by_age_, found->second);
  return by_age_.back();
}

Catalog::Lease Catalog::Find(const std::string& id) {
  const MutexLock lock(mutex_);
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) {
    ++stats_.misses;
    return nullptr;
  }
  ++stats_.hits;
  by_age_.splice(by_age_.end(), by_age_, found->second);
  return by_age_.back();
}

bool Catalog::Delete(const std::string& id) {
  std::list<Lease> removed;  // Freed after the lock is released.
  const MutexLock lock(mutex_);
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return false;
  removed.splice(removed.end(), by_age_, found->second);
  by_id_.erase(found);
  return true;
}

std::vector<Catalog::Lease> Catalog::List(const std::string& after, size_t count) const {
  const MutexLock lock(mutex_);
  std::vector<Lease> page;
  for (auto next = by_id_.upper_bound(after); next != by_id_.end() && page.size() < count; ++next) {
    page.push_back(*next->second);
  }
  return page;
}

bool Catalog::EvictOne() {
  std::list<Lease> removed;  // Freed after the lock is released.
  const MutexLock lock(mutex_);
  const auto unused =
      std::ranges::find_if(by_age_, [](const Lease& lease) { return lease.use_count() == 1; });
  if (unused == by_age_.end()) return false;
  by_id_.erase((*unused)->dataset->id());
  removed.splice(removed.end(), by_age_, unused);
  ++stats_.evictions;
  return true;
}

Catalog::Stats Catalog::stats() const {
  const MutexLock lock(mutex_);
  Stats stats = stats_;
  stats.datasets = by_id_.size();
  return stats;
}

}  // namespace rulecov
