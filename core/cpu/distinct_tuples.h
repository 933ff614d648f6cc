#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "core/base/bounds.h"
#include "core/base/work_memory.h"

namespace rulecov {

// A set of tuples of one arity, stored one after another.
class DistinctTuples {
 public:
  DistinctTuples(size_t arity, WorkMemory& memory)
      : arity_(arity), cells_(&memory), charge_(memory) {}
  DistinctTuples(const DistinctTuples&) = delete;
  DistinctTuples& operator=(const DistinctTuples&) = delete;

  void Add(std::span<const ValueId> tuple) {
    const size_t start = cells_.size();
    cells_.append_range(tuple);
    charge_.MakeRoomIn(starts_);
    if (!starts_.insert(start).second) cells_.resize(start);
  }
  std::span<const ValueId> cells() const { return cells_; }

 private:
  // Hashes and compares tuples by where they start.
  struct ByCells {
    absl::Span<const ValueId> At(size_t start) const { return {&set->cells_[start], set->arity_}; }
    size_t operator()(size_t start) const { return absl::HashOf(At(start)); }
    bool operator()(size_t left, size_t right) const { return At(left) == At(right); }

    const DistinctTuples* set;
  };

  const size_t arity_;
  std::pmr::vector<ValueId> cells_;
  Charge charge_;
  absl::flat_hash_set<size_t, ByCells, ByCells> starts_{0, ByCells{this}, ByCells{this}};
};

}  // namespace rulecov
