#include "core/store/relation.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <optional>
#include <ranges>

namespace rulecov {
namespace {

// Each index copies the rows, so the memory for all of them grows with the square of the arity.
uint32_t IndexCount(uint32_t arity) {
  constexpr uint32_t kMaxFullyIndexedArity = 4;
  return arity <= kMaxFullyIndexedArity ? std::max(arity, 1U) : 1;
}

}  // namespace

Relation::Relation(uint32_t id, uint32_t arity, Rows rows) : id_(id), arity_(arity), stats_(arity) {
  rows.columns.resize(arity);
  std::vector<std::optional<Index>> built(IndexCount(arity));
  tbb::parallel_for(size_t{0}, built.size(), [&](size_t leading) {
    std::vector<const ValueId*> columns;
    columns.reserve(arity);
    for (const auto& column : rows.columns) columns.push_back(column.data());
    if (leading > 0) std::rotate(columns.data(), &columns[leading], &columns[leading] + 1);
    // Every row of arity 0 is the same row.
    built[leading].emplace(columns, arity == 0 ? std::min<uint64_t>(rows.count, 1) : rows.count);
  });
  indexes_.reserve(built.size());
  for (auto& index : built) indexes_.push_back(*std::move(index));
  rows_ = indexes_.front().view().rows;
  for (uint32_t position = 0; position < arity; ++position) {
    stats_[position] = MeasureColumn(position < indexes_.size()
                                         ? std::span(indexes_[position].view().column(0), rows_)
                                         : column(position));
  }
  if (arity != 2) return;
  for (const auto [left, right] : std::views::zip(column(0), column(1))) loops_ += left == right;
}

Footprint Relation::FootprintOf(uint32_t arity, size_t rows, size_t values) {
  const Footprint index = Index::FootprintOf(arity, arity == 0 ? 1 : rows, values);
  return {sizeof(Relation) + arity * sizeof(ColumnStats) + IndexCount(arity) * index.kept,
          IndexCount(arity) * index.passing};
}

size_t Relation::bytes() const {
  size_t total = sizeof(*this) + stats_.size() * sizeof(ColumnStats);
  for (const Index& index : indexes_) total += sizeof(index) + index.bytes();
  return total;
}

}  // namespace rulecov
