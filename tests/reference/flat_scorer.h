#pragma once

#include <cstdint>

#include "core/store/checked_batch.h"
#include "tests/reference/flat_walk.h"

namespace rulecov {

// Its relations point into the batch's dataset.
FlatRule FlatRuleOf(const CheckedBatch& batch, size_t rule);

// Whether the rule covers one example of its ExampleSet, by the flat walk.
bool FlatCovers(const CheckedBatch& batch, size_t rule, uint32_t example);

struct CoverageCounts {
  uint64_t positives = 0;
  uint64_t negatives = 0;

  friend bool operator==(const CoverageCounts&, const CoverageCounts&) = default;
};

CoverageCounts FlatCoverage(const CheckedBatch& batch, size_t rule);

}  // namespace rulecov
