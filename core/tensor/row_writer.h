#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/source.h"
#include "core/tensor/scalar.h"

namespace rulecov {

// Asked for each further number of bytes that a DataSource takes. Its refusal ends the reading.
using ReserveBytes = absl::FunctionRef<absl::Status(uint64_t bytes)>;

// Turns runs of a tensor's numbers into columns of value ids.
class RowWriter {
 public:
  // A number in one of the `coded_columns`, a bit for each, is a position in `code_ids`.
  RowWriter(ValueTable& values, uint32_t coded_columns, std::span<const ValueId> code_ids,
            ReserveBytes reserve)
      : values_(values),
        coded_columns_(coded_columns),
        code_ids_(code_ids),
        reserve_(reserve),
        reserved_value_bytes_(values.bytes()) {}

  // Counts `count` more rows in `rows`. The caller then appends as many cells to each column.
  absl::Status Extend(Rows& rows, uint32_t arity, uint64_t count);
  absl::Status Append(Rows& rows, uint32_t column, ScalarType type, std::span<const int64_t> cells);

 private:
  void Intern(ScalarType type, std::span<const int64_t> numbers, std::vector<ValueId>& ids);
  // How much a run adds to the value table shows only afterwards; a run is short.
  absl::Status ReserveNewValues();

  ValueTable& values_;
  uint32_t coded_columns_;
  std::span<const ValueId> code_ids_;
  ReserveBytes reserve_;
  uint64_t reserved_value_bytes_;
};

}  // namespace rulecov
