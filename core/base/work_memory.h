#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory_resource>
#include <new>
#include <utility>

#include "core/base/mutex.h"

namespace rulecov {

// Thrown in place of an allocation that no budget covers. It is the engine's one exception, because
// it can come from any depth of planning or walking. What it passes through is fit only to be
// destroyed.
struct MemoryShortage : std::bad_alloc {
  explicit MemoryShortage(size_t wanted) : wanted(wanted) {}

  size_t wanted;  // What would have been in use, in all.
};

// Counts what one planner and its steps allocate, and has its owner cover each byte before it is
// used. Containers take it as their memory resource; all else takes a Charge. Thread-safe.
class WorkMemory final : public std::pmr::memory_resource {
 public:
  // Says whether this many bytes may be in use. One thread at a time calls it.
  using Cover = std::function<bool(size_t total)>;

  WorkMemory() : WorkMemory([](size_t /*total*/) { return true; }) {}
  explicit WorkMemory(Cover cover) : cover_(std::move(cover)) {}

  size_t used() const { return used_.load(std::memory_order_relaxed); }
  bool has_run_short() const { return has_run_short_; }

 private:
  friend class Charge;

  void Take(size_t bytes);
  void Give(size_t bytes) { used_ -= bytes; }

  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* block, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Mutex mutex_;
  const Cover cover_ ABSL_GUARDED_BY(mutex_);
  std::atomic<size_t> used_ = 0;
  std::atomic<bool> has_run_short_ = false;
};

// Bytes of a WorkMemory that are about to be allocated elsewhere, given back on destruction.
// Whatever raises it may throw MemoryShortage.
class Charge {
 public:
  explicit Charge(WorkMemory& memory, size_t bytes = 0) : memory_(memory) { Add(bytes); }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { memory_.Give(bytes_); }

  void Add(size_t bytes) {
    if (bytes > 0) memory_.Take(bytes);
    bytes_ += bytes;
  }
  void Subtract(size_t bytes) {
    memory_.Give(bytes);
    bytes_ -= bytes;
  }

  // Call this before each insertion into one of Abseil's hash tables, and grow it in no other way.
  // They cannot take a WorkMemory, since they do not survive an allocator that throws.
  template <typename Table>
  void MakeRoomIn(Table& table) {
    // They fill to 7/8 of a capacity that is one less than a power of two.
    if (table.size() < table.capacity() / 8 * 7) return;
    constexpr size_t kSlotBytes = sizeof(typename Table::value_type) + 1;
    const size_t before = table.capacity();
    const size_t after = std::max<size_t>(2 * before + 1, 31);
    Add(after * kSlotBytes);
    table.reserve(after / 8 * 7);
    Subtract(before * kSlotBytes);
  }

 private:
  WorkMemory& memory_;
  size_t bytes_ = 0;
};

}  // namespace rulecov
