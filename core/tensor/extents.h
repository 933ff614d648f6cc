#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace rulecov {

using Extents = std::vector<uint64_t>;
using ExtentsView = std::span<const uint64_t>;

inline constexpr uint64_t kUnresolvedExtent = UINT64_MAX;

// Sizes saturate. No buffer or limit is as large as 2^64 - 1, so a size that overflowed fails
// whichever comparison comes next.
inline uint64_t SaturatingAdd(uint64_t a, uint64_t b) {
  return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a;
}

inline uint64_t SaturatingMultiply(uint64_t a, uint64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

inline uint64_t DivideRoundingUp(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }

inline uint64_t VolumeOf(ExtentsView shape) {
  uint64_t volume = 1;
  for (const uint64_t extent : shape) volume = SaturatingMultiply(volume, extent);
  return volume;
}

inline std::string ExtentsText(ExtentsView extents) {
  return absl::StrCat("[", absl::StrJoin(extents, ", "), "]");
}

}  // namespace rulecov
