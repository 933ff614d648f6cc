#include "cuda/memory.h"

#include <algorithm>

#include "core/base/status_macros.h"

namespace rulecov::gpu {
namespace {

absl::Status OverBudget() { return absl::ResourceExhaustedError("over the GPU memory budget"); }

}  // namespace

absl::StatusOr<Buffer> AllocateBuffer(Gpu& gpu, MemoryKind kind, size_t bytes) {
  RULECOV_ASSIGN_OR_RETURN(std::byte* const address, gpu.Allocate(kind, bytes));
  return Buffer(address, [&gpu, kind](std::byte* freed) { gpu.Free(kind, freed).IgnoreError(); });
}

MemoryPool::MemoryPool(Gpu& gpu, size_t budget, std::function<bool()> evict)
    : gpu_(gpu), budget_(budget), evict_(std::move(evict)) {}

MemoryPool::~MemoryPool() {
  for (const auto& [bytes, address] : idle_) gpu_.Free(MemoryKind::kDevice, address).IgnoreError();
}

absl::StatusOr<std::span<std::byte>> MemoryPool::Take(size_t bytes) {
  if (bytes > budget_) return OverBudget();
  while (true) {
    auto block = TakeWithoutEvicting(bytes);
    if (!absl::IsResourceExhausted(block.status()) || !evict_()) return block;
  }
}

absl::StatusOr<std::span<std::byte>> MemoryPool::TakeWithoutEvicting(size_t bytes) {
  const MutexLock lock(mutex_);
  if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end() && fit->first < 2 * bytes) {
    const std::span block(fit->second, fit->first);
    idle_.erase(fit);
    taken_bytes_ += block.size();
    return block;
  }
  if (taken_bytes_ + bytes > budget_) return OverBudget();
  while (held_bytes_ + bytes > budget_) RULECOV_RETURN_IF_ERROR(FreeLargestIdle());
  // Other processes may have taken memory that the budget counted on.
  auto address = gpu_.Allocate(MemoryKind::kDevice, bytes);
  while (absl::IsResourceExhausted(address.status()) && !idle_.empty()) {
    RULECOV_RETURN_IF_ERROR(FreeLargestIdle());
    address = gpu_.Allocate(MemoryKind::kDevice, bytes);
  }
  RULECOV_RETURN_IF_ERROR(address.status());
  held_bytes_ += bytes;
  taken_bytes_ += bytes;
  return std::span(*address, bytes);
}

absl::Status MemoryPool::FreeLargestIdle() {
  const auto largest = idle_.extract(std::prev(idle_.end()));
  held_bytes_ -= largest.key();
  return gpu_.Free(MemoryKind::kDevice, largest.mapped());
}

void MemoryPool::Return(std::span<std::byte> block) {
  const MutexLock lock(mutex_);
  idle_.emplace(block.size(), block.data());
  taken_bytes_ -= block.size();
}

size_t MemoryPool::taken_bytes() const {
  const MutexLock lock(mutex_);
  return taken_bytes_;
}

absl::StatusOr<std::span<std::byte>> DeviceArena::Allocate(size_t bytes) {
  bytes = AlignedSize(std::max<size_t>(bytes, 1));
  if (bytes > rest_.size()) {
    RULECOV_ASSIGN_OR_RETURN(const std::span<std::byte> block,
                             pool_.Take(std::max(bytes, slab_bytes_)));
    blocks_.push_back(block);
    bytes_ += block.size();
    if (block.size() - bytes < rest_.size()) return block.first(bytes);
    rest_ = block;
  }
  const std::span piece = rest_.first(bytes);
  rest_ = rest_.subspan(bytes);
  return piece;
}

void DeviceArena::Clear() {
  for (const std::span<std::byte> block : blocks_) pool_.Return(block);
  blocks_.clear();
  rest_ = {};
  bytes_ = 0;
}

}  // namespace rulecov::gpu
