#pragma once

#include "core/tensor/leaves.h"
#include "cuda/kernels.h"

// The layout of each record that kernels read or write. Leaves are listed in the fields' order.
namespace rulecov::gpu {

inline std::vector<Leaf> LeavesOf(Task /*record*/) {
  return {RULECOV_LEAF(Task, end_tile), RULECOV_LEAF(Task, offset)};
}

inline std::vector<Leaf> LeavesOf(Counts /*record*/) {
  return {RULECOV_LEAF(Counts, positives), RULECOV_LEAF(Counts, negatives)};
}

inline std::vector<Leaf> LeavesOf(WordHalves /*record*/) {
  return {RULECOV_LEAF(WordHalves, low), RULECOV_LEAF(WordHalves, high)};
}

inline std::vector<Leaf> LeavesOf(Verdict /*record*/) { return {RULECOV_LEAF(Verdict, failed)}; }

template <typename Record>
const RecordLayout& LayoutOf() {
  static_assert(std::is_trivially_copyable_v<Record>, "a record must be trivially copyable");
  static const RecordLayout kLayout =
      RecordLayout::Make(LeavesOf(Record{}), sizeof(Record)).value();
  return kLayout;
}

}  // namespace rulecov::gpu
