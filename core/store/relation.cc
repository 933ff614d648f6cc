#include "core/store/relation.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <optional>

namespace rulecov {
namespace {

// Each index copies the rows, so the memory for all of them grows with the square of the arity.
constexpr uint32_t kMaxFullyIndexedArity = 4;

}  // namespace

Relation::Relation(uint32_t id, uint32_t arity, Rows rows) : id_(id), arity_(arity), stats_(arity) {
  rows.columns.resize(arity);
  std::vector<std::optional<Index>> built(arity <= kMaxFullyIndexedArity ? std::max(arity, 1U) : 1);
  tbb::parallel_for(size_t{0}, built.size(), [&](size_t leading) {
    std::vector<const ValueId*> columns;
    columns.reserve(arity);
    for (const auto& column : rows.columns) columns.push_back(column.data());
    if (leading > 0) std::rotate(columns.data(), &columns[leading], &columns[leading] + 1);
    // Every row of arity 0 is the same row.
    built[leading].emplace(columns, arity == 0 ? std::min<uint64_t>(rows.count, 1) : rows.count);
  });
  for (auto& index : built) indexes_.push_back(*std::move(index));
  rows_ = indexes_.front().view().rows;
  for (uint32_t position = 0; position < arity; ++position) {
    stats_[position] = MeasureColumn(position < indexes_.size()
                                         ? std::span(indexes_[position].view().column(0), rows_)
                                         : column(position));
  }
}

size_t Relation::bytes() const {
  size_t total = sizeof(*this) + stats_.size() * sizeof(ColumnStats);
  for (const Index& index : indexes_) total += sizeof(index) + index.bytes();
  return total;
}

}  // namespace rulecov
