#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/base/mutex.h"
#include "core/store/dataset.h"

namespace rulecov {

// The datasets that the server holds. Thread-safe, and must outlive its leases.
class Catalog {
 public:
  // Called when a dataset has left the catalog and its last lease has ended.
  using OnFree = std::function<void(const Dataset&)>;

  struct Entry {
    Entry(std::shared_ptr<const Dataset> dataset, Reservation&& memory, const OnFree& on_free)
        : memory(std::move(memory), MemoryUse::kDatasets),
          dataset(std::move(dataset)),
          on_free(on_free) {}
    ~Entry() { on_free(*dataset); }

    Reservation memory;
    const std::shared_ptr<const Dataset> dataset;
    const OnFree& on_free;
  };
  // While one exists, its dataset is not evicted, and outlives deletion.
  using Lease = std::shared_ptr<const Entry>;

  struct Stats {
    size_t datasets = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t evictions = 0;
  };

  explicit Catalog(OnFree on_free) : on_free_(std::move(on_free)) {}

  // If the same content is already here, keeps that copy and its caches.
  Lease Insert(std::shared_ptr<const Dataset> dataset, Reservation&& memory);
  // Null if there is no such dataset.
  Lease Find(const std::string& id);
  bool Delete(const std::string& id);
  // At most `count` datasets whose ids follow `after`, in order of id.
  std::vector<Lease> List(const std::string& after, size_t count) const;
  // Drops the least recently used dataset that has no lease, if there is one.
  bool EvictOne();

  Stats stats() const;

 private:
  const OnFree on_free_;
  mutable Mutex mutex_;
  std::list<Lease> by_age_ ABSL_GUARDED_BY(mutex_);  // Least recently used first.
  std::map<std::string, std::list<Lease>::iterator> by_id_ ABSL_GUARDED_BY(mutex_);
  Stats stats_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rulecov
