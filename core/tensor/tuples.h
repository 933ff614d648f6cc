#pragma once

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "core/tensor/row_writer.h"
#include "core/tensor/tensor.h"

// Reads a checked tensor, other than a group, as tuples.
namespace rulecov {

// Refuses a tensor that is no relation, or that has too many rows or columns.
absl::StatusOr<uint32_t> ArityOf(const Tensor& tensor);

// With `ordered`, coordinates come in lexicographic order.
absl::Status ReadTuples(const Tensor& tensor, bool ordered, DataCursor& data, RowWriter& writer,
                        Rows& rows);

}  // namespace rulecov
