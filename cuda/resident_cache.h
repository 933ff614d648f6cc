#pragma once

#include <list>
#include <memory>

#include "core/base/mutex.h"
#include "cuda/gpu_options.h"
#include "cuda/resident.h"

namespace rulecov::gpu {

// The datasets on one device, and the pool that holds them. When memory is short it evicts those
// that were used longest ago. Thread-safe.
class ResidentCache {
 public:
  ResidentCache(Gpu& gpu, size_t budget, const GpuOptions& options);

  // The caller has it to itself, safe from eviction, until it calls Keep or drops it.
  std::unique_ptr<Resident> Take(const std::shared_ptr<const Dataset>& dataset);
  // No queued work may still use it.
  void Keep(std::unique_ptr<Resident> resident);
  void Forget(const Dataset& dataset);

  const MemoryPool& pool() const { return pool_; }

 private:
  bool EvictOldest();

  const GpuOptions options_;
  MemoryPool pool_;
  Mutex mutex_;
  std::list<std::unique_ptr<Resident>> idle_ ABSL_GUARDED_BY(mutex_);  // The latest first.
  // The dataset that is taken, unless it has been forgotten since.
  const Dataset* taken_ ABSL_GUARDED_BY(mutex_) = nullptr;
};

}  // namespace rulecov::gpu
