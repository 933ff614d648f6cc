#include "core/store/index.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace rulecov {
namespace {

void SortWords(std::vector<uint64_t>& words) {
  if (!std::ranges::is_sorted(words))
    hwy::Sorter()(words.data(), words.size(), hwy::SortAscending());
}

// A column, and how it is packed into a sort key: as distances from `low`, in `bits` bits.
struct PackedColumn {
  const ValueId* values;
  ValueId low;
  uint32_t bits;
};

// The distinct rows in ascending order, by stable sorts from the last column to the first. Each
// sorts as many columns as fit in one word above the row's place so far.
std::vector<uint32_t> DistinctRowsInOrder(std::span<const PackedColumn> columns, uint32_t rows) {
  std::vector<uint32_t> order(rows);
  std::ranges::iota(order, 0);
  std::vector<uint64_t> keys(order.begin(), order.end());
  std::vector<uint32_t> sorted(rows);
  const uint32_t place_bits = std::bit_width(rows);
  uint32_t used_bits = place_bits;
  const auto sort = [&] {
    SortWords(keys);
    for (uint32_t i = 0; i < rows; ++i) {
      sorted[i] = order[std::exchange(keys[i], i) & ((uint64_t{1} << place_bits) - 1)];
    }
    order.swap(sorted);
    used_bits = place_bits;
  };
  for (size_t position = columns.size(); position-- > 0;) {
    const auto [values, low, bits] = columns[position];
    if (bits == 0) continue;
    if (used_bits + bits > 64) sort();
    for (uint32_t i = 0; i < rows; ++i) keys[i] |= uint64_t{values[order[i]] - low} << used_bits;
    used_bits += bits;
  }
  sort();
  const auto same_row = [&](uint32_t a, uint32_t b) {
    return std::ranges::all_of(
        columns, [&](const PackedColumn& column) { return column.values[a] == column.values[b]; });
  };
  order.erase(std::unique(order.begin(), order.end(), same_row), order.end());
  return order;
}

// The same for rows that fit in one word each, which are then their own keys.
std::vector<uint64_t> DistinctKeysInOrder(std::span<const PackedColumn> columns, uint32_t rows) {
  std::vector<uint64_t> keys(rows);
  for (const auto [values, low, bits] : columns) {
    for (size_t i = 0; i < rows; ++i) keys[i] = keys[i] << bits | (values[i] - low);
  }
  SortWords(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

Window WindowOf(std::span<const ValueId> column) {
  ValueId low = ~ValueId{0};
  ValueId high = 0;
  for (const ValueId id : column) {
    low = std::min(low, id);
    high = std::max(high, id);
  }
  return column.empty() ? Window{} : Window{low, high - low + 1};
}

// Small relations may spend more per row on direct lookup, which is the walk's inner step.
size_t MostBuckets(size_t rows) { return std::max(2 * rows, std::min<size_t>(64 * rows, 1 << 17)); }

size_t DirectorySize(const IndexView& view) { return (view.keys.size >> view.shift) + 2; }

}  // namespace

Index::Index(std::span<const ValueId* const> columns, uint32_t rows) {
  view_.arity = static_cast<uint16_t>(columns.size());
  std::vector<PackedColumn> packed;
  uint32_t row_bits = 0;
  for (const ValueId* column : columns) {
    const Window window = WindowOf({column, rows});
    if (packed.empty()) view_.keys = window;
    const uint32_t bits = std::bit_width(std::max(window.size, 1U) - 1);
    packed.push_back({column, window.first, bits});
    row_bits += bits;
  }
  if (row_bits < 64) {
    const std::vector<uint64_t> keys = DistinctKeysInOrder(packed, rows);
    ValueId* cell = Allocate(keys.size());
    for (const auto [values, low, bits] : packed) {
      row_bits -= bits;
      const uint64_t mask = (uint64_t{1} << bits) - 1;
      for (const uint64_t key : keys) *cell++ = low + static_cast<ValueId>(key >> row_bits & mask);
    }
  } else {
    const std::vector<uint32_t> order = DistinctRowsInOrder(packed, rows);
    ValueId* cell = Allocate(order.size());
    for (const ValueId* column : columns) {
      for (const uint32_t row : order) *cell++ = column[row];
    }
  }
  if (!columns.empty()) FillDirectory();
}

Footprint Index::FootprintOf(uint32_t arity, size_t rows, size_t values) {
  const size_t buckets = std::min(values, MostBuckets(rows)) + 2;
  const bool fits_one_word = arity * std::bit_width(values) < 64;
  return {sizeof(Index) + (arity * rows + buckets) * sizeof(uint32_t),
          rows * sizeof(uint64_t) * (fits_one_word ? 1 : 2)};
}

ValueId* Index::Allocate(size_t rows) {
  view_.rows = static_cast<uint32_t>(rows);
  while ((view_.keys.size >> view_.shift) > MostBuckets(rows)) ++view_.shift;
  block_.resize(rows * view_.arity + DirectorySize(view_));
  view_.block = block_.data();
  return block_.data();
}

void Index::FillDirectory() {
  const std::span directory = std::span(block_).last(DirectorySize(view_));
  for (const ValueId key : std::span(view_.column(0), view_.rows)) {
    ++directory[((key - view_.keys.first) >> view_.shift) + 1];
  }
  std::partial_sum(directory.begin(), directory.end(), directory.begin());
}

ColumnStats MeasureColumn(std::span<const ValueId> column) {
  if (column.empty()) return {};
  std::vector<ValueId> sorted;
  if (!std::ranges::is_sorted(column)) {
    sorted.assign(column.begin(), column.end());
    hwy::Sorter()(sorted.data(), sorted.size(), hwy::SortAscending());
    column = sorted;
  }
  ColumnStats stats{{column.front(), column.back() - column.front() + 1}, 1};
  for (size_t i = 1; i < column.size(); ++i) stats.distinct += column[i] != column[i - 1] ? 1 : 0;
  return stats;
}

}  // namespace rulecov
