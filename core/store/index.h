#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/store/index_view.h"

namespace rulecov {

// The most memory that building something takes.
struct Footprint {
  size_t kept = 0;
  size_t passing = 0;  // Freed once it is built.

  size_t peak() const { return kept + passing; }
  // For something that is built after it.
  void Add(const Footprint& next) {
    kept += next.kept;
    passing = std::max(passing, next.passing);
  }
};

// Owns the block behind an IndexView.
class Index {
 public:
  // Sorts the rows by `columns`, in the order given, and drops repeated rows.
  Index(std::span<const ValueId* const> columns, uint32_t rows);
  Index(Index&&) = default;
  Index& operator=(Index&&) = default;

  // The ids of each column lie within a window of `values`.
  static Footprint FootprintOf(uint32_t arity, size_t rows, size_t values);

  const IndexView& view() const { return view_; }
  std::span<const uint32_t> block() const { return block_; }
  size_t bytes() const { return block_.capacity() * sizeof(uint32_t); }

 private:
  ValueId* Allocate(size_t rows);
  void FillDirectory();

  std::vector<uint32_t> block_;
  IndexView view_;
};

// What the planner knows about a column.
struct ColumnStats {
  Window window;
  uint32_t distinct = 0;
};

ColumnStats MeasureColumn(std::span<const ValueId> column);

}  // namespace rulecov
