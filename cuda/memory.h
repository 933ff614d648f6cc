#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/mutex.h"
#include "cuda/runtime.h"

namespace rulecov::gpu {

// Memory straight from the driver, for what lives as long as a worker.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

absl::StatusOr<Buffer> AllocateBuffer(Gpu& gpu, MemoryKind kind, size_t bytes);

// Device memory under a budget. Returned blocks are kept for reuse, so a steady load never reaches
// the driver. Thread-safe.
class MemoryPool {
 public:
  // `evict` is asked to return some blocks when memory is short, and says whether it tried.
  MemoryPool(Gpu& gpu, size_t budget, std::function<bool()> evict);
  ~MemoryPool();

  // The block may be larger than asked for.
  absl::StatusOr<std::span<std::byte>> Take(size_t bytes);
  // No queued work may still use the block.
  void Return(std::span<std::byte> block);

  size_t budget() const { return budget_; }
  size_t taken_bytes() const;

 private:
  absl::StatusOr<std::span<std::byte>> TakeWithoutEvicting(size_t bytes);
  absl::Status FreeLargestIdle() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Gpu& gpu_;
  const size_t budget_;
  const std::function<bool()> evict_;
  mutable Mutex mutex_;
  std::multimap<size_t, std::byte*> idle_ ABSL_GUARDED_BY(mutex_);
  size_t held_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t taken_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Cuts a pool's blocks into pieces that all go back together. Not thread-safe.
class DeviceArena {
 public:
  DeviceArena(MemoryPool& pool, size_t slab_bytes) : pool_(pool), slab_bytes_(slab_bytes) {}
  DeviceArena(const DeviceArena&) = delete;
  DeviceArena& operator=(const DeviceArena&) = delete;
  ~DeviceArena() { Clear(); }

  // The piece is aligned to, and a multiple of, 8 bytes, and never empty.
  absl::StatusOr<std::span<std::byte>> Allocate(size_t bytes);
  void Clear();

  size_t bytes() const { return bytes_; }

 private:
  MemoryPool& pool_;
  size_t slab_bytes_;
  std::vector<std::span<std::byte>> blocks_;
  std::span<std::byte> rest_;
  size_t bytes_ = 0;
};

constexpr size_t AlignedSize(size_t bytes) { return (bytes + 7) / 8 * 8; }

}  // namespace rulecov::gpu
