#pragma once

#include <span>
#include <vector>

#include "core/base/source.h"
#include "core/store/index.h"

namespace rulecov {

// A set of facts as one column-major buffer of sorted rows, with further orders of the same rows.
class Relation {
 public:
  // `id` is unique within the dataset.
  Relation(uint32_t id, uint32_t arity, Rows rows);

  // Without the rows that it is given. `values` is as for an Index.
  static Footprint FootprintOf(uint32_t arity, size_t rows, size_t values);

  uint32_t id() const { return id_; }
  uint32_t arity() const { return arity_; }
  uint32_t rows() const { return rows_; }
  // Of a binary relation: the rows that hold one value twice.
  uint32_t loops() const { return loops_; }
  std::span<const ValueId> column(uint32_t position) const {
    return {indexes_.front().view().column(position), rows_};
  }
  const ColumnStats& stats(uint32_t position) const { return stats_[position]; }

  // Index i is sorted by column i, then by the others from left to right. Wide relations have
  // only index 0.
  std::span<const Index> indexes() const { return indexes_; }
  // Where index `leading` keeps the column at `position`.
  static uint32_t ColumnIn(uint32_t leading, uint32_t position) {
    if (position == leading) return 0;
    return position < leading ? position + 1 : position;
  }
  size_t bytes() const;

 private:
  uint32_t id_;
  uint32_t arity_;
  uint32_t rows_;
  uint32_t loops_ = 0;
  std::vector<Index> indexes_;
  std::vector<ColumnStats> stats_;
};

}  // namespace rulecov
