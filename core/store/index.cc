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

// The distinct rows in ascending order, by stable sorts from the last column to the first. Each
// sorts as many columns as fit in one word above the row's place so far.
std::vector<uint32_t> DistinctRowsInOrder(std::span<const ValueId* const> columns, uint32_t rows) {
  std::vector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  if (rows == 0) return order;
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
    const ValueId* column = columns[position];
    const auto [low, high] = std::ranges::minmax(std::span(column, rows));
    const uint32_t bits = std::bit_width(high - low);
    if (bits == 0) continue;
    if (used_bits + bits > 64) sort();
    for (uint32_t i = 0; i < rows; ++i) keys[i] |= uint64_t{column[order[i]] - low} << used_bits;
    used_bits += bits;
  }
  sort();
  // Column by column, since a comparison of whole rows would end unpredictably.
  std::vector<uint32_t>& differences = sorted;
  std::ranges::fill(differences, 0);
  for (const ValueId* column : columns) {
    for (uint32_t i = 1; i < rows; ++i) differences[i] |= column[order[i]] ^ column[order[i - 1]];
  }
  uint32_t kept = 1;
  for (uint32_t i = 1; i < rows; ++i) {
    order[kept] = order[i];
    kept += differences[i] != 0 ? 1 : 0;
  }
  order.resize(kept);
  return order;
}

size_t DirectorySize(const IndexView& view) { return (view.keys.size >> view.shift) + 2; }

}  // namespace

Index::Index(std::span<const ValueId* const> columns, uint32_t rows) {
  view_.arity = static_cast<uint16_t>(columns.size());
  const auto allocate = [&](size_t distinct_rows) {
    view_.rows = static_cast<uint32_t>(distinct_rows);
    if (!columns.empty() && rows > 0) {
      const auto [low, high] = std::ranges::minmax(std::span(columns[0], rows));
      view_.keys = {low, high - low + 1};
    }
    // Small relations may spend more per row on direct lookup, which is the walk's inner step.
    const size_t most_buckets =
        std::max<size_t>(2 * distinct_rows, std::min<size_t>(64 * distinct_rows, 1 << 17));
    while ((view_.keys.size >> view_.shift) > most_buckets) ++view_.shift;
    block_.resize(distinct_rows * columns.size() + DirectorySize(view_));
    view_.block = block_.data();
  };
  if (columns.size() == 2) {
    std::vector<uint64_t> pairs(rows);
    for (uint32_t i = 0; i < rows; ++i) pairs[i] = uint64_t{columns[0][i]} << 32 | columns[1][i];
    SortWords(pairs);
    allocate(std::unique(pairs.begin(), pairs.end()) - pairs.begin());
    for (uint32_t row = 0; row < view_.rows; ++row) {
      block_[row] = static_cast<ValueId>(pairs[row] >> 32);
      block_[size_t{view_.rows} + row] = static_cast<ValueId>(pairs[row]);
    }
  } else {
    const std::vector<uint32_t> order = DistinctRowsInOrder(columns, rows);
    allocate(order.size());
    uint32_t* cell = block_.data();
    for (const ValueId* column : columns) {
      for (const uint32_t row : order) *cell++ = column[row];
    }
  }
  if (!columns.empty()) FillDirectory();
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
