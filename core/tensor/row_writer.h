#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/source.h"
#include "core/tensor/tensor.h"

namespace rulecov {

// Asked for each further number of bytes that a DataSource takes. Its refusal ends the reading.
using ReserveBytes = absl::FunctionRef<absl::Status(uint64_t bytes)>;

// Values that the numbers in some columns stand for. Its data is i64[signed_count],
// u64[unsigned_count], the u32[symbol_count] length of each symbol, then their text.
struct CodeBook {
  std::vector<uint32_t> columns;
  uint32_t signed_count = 0;
  uint32_t unsigned_count = 0;
  uint32_t symbol_count = 0;
  uint64_t text_bytes = 0;

  uint64_t size() const { return uint64_t{signed_count} + unsigned_count + symbol_count; }
  uint64_t data_bytes() const {
    return SaturatingAdd(8 * size() - 4 * uint64_t{symbol_count}, text_bytes);
  }
};

// Turns runs of a tensor's numbers into columns of value ids.
class RowWriter {
 public:
  RowWriter(ValueTable& values, ReserveBytes reserve)
      : values_(values), reserve_(reserve), reserved_value_bytes_(values.bytes()) {}

  // Requires coded columns below 32.
  absl::Status ReadCodeBook(const CodeBook& book, DataCursor& data);

  // Counts `count` more rows in `rows`. The caller then appends as many cells to each column.
  absl::Status Extend(Rows& rows, uint32_t arity, uint64_t count);
  absl::Status Append(Rows& rows, uint32_t column, ScalarType type, std::span<const int64_t> cells);

 private:
  void Intern(ScalarType type, std::span<const int64_t> numbers, std::vector<ValueId>& ids);
  // How much a run adds to the value table shows only afterwards; a run is short.
  absl::Status ReserveNewValues();

  ValueTable& values_;
  ReserveBytes reserve_;
  uint64_t reserved_value_bytes_;
  uint32_t coded_columns_ = 0;  // A bit for each.
  std::vector<ValueId> code_ids_;
};

}  // namespace rulecov
