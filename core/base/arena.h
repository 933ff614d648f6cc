#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <type_traits>
#include <vector>

namespace rulecov {

// Hands out memory that is all freed together. Not thread-safe.
class Arena {
 public:
  // This many bytes past any allocation may be read, so that vector loads need no tail loop.
  static constexpr size_t kReadableSlack = 128;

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

  size_t bytes() const { return bytes_; }

 private:
  static constexpr size_t kAlignment = 8;

  void Grow(size_t bytes);

  std::vector<std::unique_ptr<void, decltype(&std::free)>> blocks_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace rulecov
