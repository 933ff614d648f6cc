#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/bounds.h"

namespace rulecov {

// The ids from `first` up to, but without, `end()`.
struct Window {
  ValueId first = 0;
  uint32_t size = 0;

  RULECOV_HOST_DEVICE ValueId end() const { return first + size; }
  RULECOV_HOST_DEVICE bool Holds(ValueId id) const { return id - first < size; }
  RULECOV_HOST_DEVICE Window Intersect(Window other) const {
    const ValueId low = first > other.first ? first : other.first;
    const ValueId high = end() < other.end() ? end() : other.end();
    return {low, high > low ? high - low : 0};
  }
  RULECOV_HOST_DEVICE bool operator==(Window other) const {
    return first == other.first && size == other.size;
  }
};

struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  RULECOV_HOST_DEVICE bool empty() const { return begin >= end; }
  RULECOV_HOST_DEVICE uint32_t size() const { return end - begin; }
};

// Sorted rows in one block of 32-bit words: each column in turn, then a directory. Entry b of the
// directory is the first row whose leading value is at least `keys.first + (b << shift)`.
struct IndexView {
  const uint32_t* block = nullptr;
  uint32_t rows = 0;
  uint16_t arity = 0;
  uint16_t shift = 0;
  Window keys;

  RULECOV_HOST_DEVICE const ValueId* column(uint32_t position) const {
    return block + size_t{position} * rows;
  }

  // The rows whose first column holds `value`.
  RULECOV_HOST_DEVICE RowRange Find(ValueId value) const {
    // Without a branch: other values look in the last bucket, which cannot hold them.
    const uint32_t distance = value - keys.first < keys.size ? value - keys.first : keys.size;
    const uint32_t* bucket = column(arity) + (distance >> shift);
    const RowRange range{bucket[0], bucket[1]};
    return shift == 0 ? range : Narrow(range, 0, value);
  }

  // The rows of `range`, which agree on all earlier columns, that hold `value` at `position`.
  RULECOV_HOST_DEVICE RowRange Narrow(RowRange range, uint32_t position, ValueId value) const {
    const ValueId* values = column(position);
    const uint32_t begin = LowerBound(values, range, value);
    if (begin == range.end || values[begin] != value) return {};
    return {begin, EndOfRun(values, {begin, range.end})};
  }

  RULECOV_HOST_DEVICE static uint32_t LowerBound(const ValueId* values, RowRange range,
                                                 ValueId value) {
    if (range.empty()) return range.end;
    uint32_t low = range.begin;
    for (uint32_t size = range.size(); size > 1;) {
      const uint32_t half = size / 2;
      low += values[low + half - 1] < value ? half : 0;
      size -= half;
    }
    return low + (values[low] < value ? 1 : 0);
  }

  // The first row of a non-empty `range` whose value differs from that of its first row.
  RULECOV_HOST_DEVICE static uint32_t EndOfRun(const ValueId* values, RowRange range) {
    const ValueId value = values[range.begin];
    const uint32_t next = range.begin + 1;
    if (next == range.end || values[next] != value) return next;
    return LowerBound(values, {next, range.end}, value + 1);
  }
};

}  // namespace rulecov
