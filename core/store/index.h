#pragma once

#include <span>
#include <vector>

#include "core/store/index_view.h"

namespace rulecov {

// Owns the block behind an IndexView.
class Index {
 public:
  // Sorts the rows by `columns`, in the order given, and drops repeated rows.
  Index(std::span<const ValueId* const> columns, uint32_t rows);
  Index(Index&&) = default;
  Index& operator=(Index&&) = default;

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
