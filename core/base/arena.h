#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include "core/base/work_memory.h"

namespace rulecov {

// Hands out memory that is all freed together. Not thread-safe.
class Arena {
 public:
  // This many bytes past any allocation may be read, so that vector loads need no tail loop.
  static constexpr size_t kReadableSlack = 128;

  explicit Arena(WorkMemory& memory) : charge_(memory) {}

  // The elements are uninitialised.
  template <typename T>
  T* Allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment,
                  "an arena runs no destructors and aligns to 8 bytes");
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes > static_cast<size_t>(end_ - next_)) Grow(bytes);
    next_ += bytes;
    return reinterpret_cast<T*>(next_ - bytes);
  }

  // Takes back the latest allocation from `address` on, which must be 8-byte aligned.
  void Rewind(void* address) { next_ = static_cast<std::byte*>(address); }

 private:
  static constexpr size_t kAlignment = 8;

  struct Free {
    void operator()(void* block) const { operator delete(block, alignment); }

    std::align_val_t alignment;
  };

  void Grow(size_t bytes);

  Charge charge_;
  std::vector<std::unique_ptr<void, Free>> blocks_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace rulecov
