#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/tensor.h"

namespace rulecov {

// The stored entries of a sparse tensor: distinct, nonzero and within its shape.
struct Entries {
  std::vector<std::vector<uint64_t>> coordinates;  // One column per dimension.
  std::vector<int64_t> values;

  size_t size() const { return values.size(); }
};

// Takes its buffers from `data`.
absl::StatusOr<Entries> ReadEntries(const Tensor& tensor, DataCursor& data);

// Orders entries by their coordinates, dimension 0 first. Equal ones keep their order.
void SortEntries(Entries& entries);

}  // namespace rulecov
