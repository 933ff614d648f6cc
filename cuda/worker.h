#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "core/base/mutex.h"
#include "cuda/chunk.h"
#include "cuda/gpu_options.h"
#include "cuda/resident_cache.h"

namespace rulecov::gpu {

// Owns one device for its whole life. No method fails: rules that the device cannot answer go
// to the assignment's `for_cpu`, and an error other than a lack of memory ends its service.
//
// One assignment at a time may use it, by calls to Advance and then one to Finish. Forget and the
// methods after it are thread-safe.
class Worker {
 public:
  Worker(std::unique_ptr<Gpu> gpu, uint32_t ordinal, const GpuOptions& options);

  // Plans up to `most` pending rules and queues them behind the chunk that is running.
  void Advance(Assignment& assignment, size_t most);
  // Waits for all that is queued.
  void Finish(Assignment& assignment);
  // Seconds per byte of a dataset.
  absl::StatusOr<double> TimeUpload();

  void Forget(const Dataset& dataset);
  void TakeOutOfService(const absl::Status& why);
  bool in_service() const { return in_service_; }
  DeviceState State() const;

 private:
  absl::Status Open();
  PlanLimits LimitsFor(const Assignment& assignment) const;
  absl::Status PlanChunk(Assignment& assignment, size_t most, Chunk& chunk, Reservation& borrowed);
  void CollectUntil(size_t still_queued, Assignment& assignment);
  void Abandon(const absl::Status& error, Assignment& assignment);

  const std::unique_ptr<Gpu> gpu_;
  const GpuOptions options_;
  std::unique_ptr<ResidentCache> residents_;  // Null if the device could not be opened.
  Buffer deferred_lanes_;
  WalkResources walking_{};
  std::unique_ptr<ChannelPair> channels_;
  std::unique_ptr<Resident> resident_;
  std::deque<Chunk> queued_;

  std::atomic<bool> in_service_ = true;
  mutable Mutex mutex_;
  DeviceState state_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rulecov::gpu
