#include "core/store/index.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

namespace rulecov {
namespace {

// Sorts pairs of 32-bit numbers, each packed into one word.
template <typename High, typename Low>
std::vector<uint64_t> SortedPairs(uint32_t count, High high, Low low) {
  std::vector<uint64_t> pairs(count);
  for (uint32_t i = 0; i < count; ++i) pairs[i] = uint64_t{high(i)} << 32 | low(i);
  if (!std::ranges::is_sorted(pairs)) hwy::Sorter()(pairs.data(), count, hwy::SortAscending());
  return pairs;
}

// The distinct rows in ascending order, by one stable sort per column from the last to the first.
std::vector<uint32_t> DistinctRowsInOrder(std::span<const ValueId* const> columns, uint32_t rows) {
  std::vector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::vector<uint32_t> sorted(rows);
  for (size_t position = columns.size(); position-- > 0;) {
    const auto pairs = SortedPairs(
        rows, [&](uint32_t i) { return columns[position][order[i]]; },
        [](uint32_t i) { return i; });
    for (uint32_t i = 0; i < rows; ++i) sorted[i] = order[static_cast<uint32_t>(pairs[i])];
    order.swap(sorted);
  }
  const auto same_row = [&](uint32_t a, uint32_t b) {
    return std::ranges::all_of(columns, [&](const ValueId* ids) { return ids[a] == ids[b]; });
  };
  order.erase(std::unique(order.begin(), order.end(), same_row), order.end());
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
    auto pairs = SortedPairs(
        rows, [&](uint32_t i) { return columns[0][i]; }, [&](uint32_t i) { return columns[1][i]; });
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
