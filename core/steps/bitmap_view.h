#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/require.h"
#include "core/store/index_view.h"

// Dense bit bitmaps: the only kind of sub-result. Host and kernels share these views.
namespace rulecov {

using Word = uint64_t;

inline constexpr uint32_t kWordBits = 64;
inline constexpr uint32_t kMaxDimensions = 4;

RULECOV_HOST_DEVICE inline uint32_t LowestBit(Word word) {
  RULECOV_REQUIRE(word != 0);
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

// Id i is always bit i % 64 of its word, so bitsets over different windows combine unshifted.
RULECOV_HOST_DEVICE inline uint32_t FirstWord(Window window) { return window.first / kWordBits; }

RULECOV_HOST_DEVICE inline uint32_t WordCount(Window window) {
  return window.size == 0 ? 0 : (window.end() - 1) / kWordBits - FirstWord(window) + 1;
}

// The bits that lie inside the window, of its word number `word`.
RULECOV_HOST_DEVICE inline Word WindowMask(Window window, uint32_t word) {
  Word mask = ~Word{0};
  if (word == 0) mask <<= window.first % kWordBits;
  if (word + 1 == WordCount(window)) mask &= ~Word{0} >> (63 - (window.end() - 1) % kWordBits);
  return mask;
}

// A set of ids. Its bits outside the window are zero.
struct SetView {
  const Word* words = nullptr;
  Window window;

  RULECOV_HOST_DEVICE bool Holds(ValueId id) const {
    return window.Holds(id) && (words[id / kWordBits - FirstWord(window)] >> id % kWordBits & 1);
  }

  // Where the words for `part` start, which must lie within the window.
  RULECOV_HOST_DEVICE const Word* From(Window part) const {
    return words + (FirstWord(part) - FirstWord(window));
  }

  // The first member from `id` on, or else an id from `end` on. Both must lie in the window.
  RULECOV_HOST_DEVICE ValueId NextFrom(ValueId id, ValueId end) const {
    while (id < end) {
      const Word rest = words[id / kWordBits - FirstWord(window)] >> id % kWordBits;
      if (rest != 0) return id + LowestBit(rest);
      id = (id / kWordBits + 1) * kWordBits;
    }
    return id;
  }

  // Calls `visit` with each member in word number `word`.
  template <typename Visit>
  RULECOV_HOST_DEVICE void ForEachIn(uint32_t word, Visit visit) const {
    const ValueId base = (FirstWord(window) + word) * kWordBits;
    for (Word rest = words[word]; rest != 0; rest &= rest - 1) visit(base + LowestBit(rest));
  }
};

template <typename Visit>
void ForEachMember(const SetView& set, Visit visit) {
  for (uint32_t word = 0; word < WordCount(set.window); ++word) set.ForEachIn(word, visit);
}

// A set of tuples. One dimension runs along the bits (the lanes); each combination of the others
// (the keys) has one row of words. Rows are stored with the last key varying fastest.
struct BitmapView {
  Word* words = nullptr;
  uint16_t dimensions = 0;
  uint16_t lane_dimension = 0;
  uint32_t row_words = 0;
  Window windows[kMaxDimensions] = {};
  uint32_t strides[kMaxDimensions] = {};  // In words; 0 for the lanes.

  RULECOV_HOST_DEVICE Window lanes() const { return windows[lane_dimension]; }
  RULECOV_HOST_DEVICE SetView AsSet() const { return {words, windows[0]}; }

  RULECOV_HOST_DEVICE uint32_t rows() const {
    uint32_t count = 1;
    for (uint32_t i = 0; i < dimensions; ++i) count *= i == lane_dimension ? 1 : windows[i].size;
    return count;
  }
  RULECOV_HOST_DEVICE size_t word_count() const { return size_t{rows()} * row_words; }

  // Each key's distance from the start of its window, for one row; 0 for the lanes.
  RULECOV_HOST_DEVICE void KeysOf(uint32_t row, uint32_t (&keys)[kMaxDimensions]) const {
    for (uint32_t i = kMaxDimensions; i-- > 0;) {
      keys[i] = 0;
      if (i >= dimensions || i == lane_dimension) continue;
      const uint32_t size = windows[i].size;
      keys[i] = row < size ? row : row % size;
      row = row < size ? 0 : row / size;
    }
  }

  // Finds the word and bit of the tuple whose coordinate i is `coordinate(i)`. Returns false if
  // it lies outside the windows.
  template <typename Coordinate>
  RULECOV_HOST_DEVICE bool Locate(Coordinate coordinate, uint32_t& word, Word& bit) const {
    word = 0;
    bit = 0;
    for (uint32_t i = 0; i < dimensions; ++i) {
      const ValueId id = coordinate(i);
      if (!windows[i].Holds(id)) return false;
      if (i == lane_dimension) {
        word += id / kWordBits - FirstWord(windows[i]);
        bit = Word{1} << id % kWordBits;
      } else {
        word += (id - windows[i].first) * strides[i];
      }
    }
    return true;
  }

  template <typename Coordinate>
  RULECOV_HOST_DEVICE bool Holds(Coordinate coordinate) const {
    uint32_t word = 0;
    Word bit = 0;
    return Locate(coordinate, word, bit) && (words[word] & bit) != 0;
  }
};

}  // namespace rulecov
