#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/tensor/extents.h"
#include "core/tensor/scalar.h"

// Elements of every type are handled widened to int64_t; a u64 keeps its bits.
namespace rulecov {

inline uint64_t BytesFor(ScalarType type, uint64_t count) {
  return type == ScalarType::kBool ? DivideRoundingUp(count, 8)
                                   : SaturatingMultiply(count, WidthOf(type));
}

// Typed reading of memory whose bounds the caller has checked. Offsets may be negative.
struct Elements {
  ScalarType type;
  const std::byte* origin;

  void Read(int64_t first, int64_t stride, std::span<int64_t> out) const;

  int64_t operator[](int64_t offset) const {
    if (type == ScalarType::kBool)
      return (std::to_integer<int>(origin[offset >> 3]) >> (offset & 7)) & 1;
    return VisitInteger(type, [&]<typename T>(T /*zero*/) {
      return static_cast<int64_t>(LoadUnaligned<T>(origin + offset * int64_t{sizeof(T)}));
    });
  }
};

// An index buffer. A negative index reads as one that is out of every range.
class Indices {
 public:
  Indices(ScalarType type, std::span<const std::byte> buffer)
      : elements_{type, buffer.data()}, size_(buffer.size() / WidthOf(type)) {}

  uint64_t size() const { return size_; }
  uint64_t operator[](uint64_t position) const {
    const int64_t index = elements_[static_cast<int64_t>(position)];
    return index < 0 && IsSigned(elements_.type) ? UINT64_MAX : static_cast<uint64_t>(index);
  }

 private:
  Elements elements_;
  uint64_t size_;
};

// Refuses unless the first `slices + 1` pointers exist, and rise from 0 to `end`.
absl::Status CheckPointers(const Indices& pointers, uint64_t slices, uint64_t end);

// Adds `term` to `sum`, and refuses a result that `type` cannot hold.
absl::Status AddElement(ScalarType type, int64_t term, int64_t& sum);

}  // namespace rulecov
