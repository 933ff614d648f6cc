#include "core/tensor/row_writer.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "core/tensor/extents.h"
#include "core/tensor/reasons.h"

namespace rulecov {

absl::Status RowWriter::Extend(Rows& rows, uint32_t arity, uint64_t count) {
  if (SaturatingAdd(rows.count, count) > kMaxRows) {
    return Refuse(reason::kTensorTooLarge, absl::StrCat("a table has at most ", kMaxRows, " rows"));
  }
  rows.count += count;
  rows.columns.resize(arity);
  for (std::vector<ValueId>& column : rows.columns) {
    if (column.capacity() >= rows.count) continue;
    const uint64_t capacity = std::max<uint64_t>(rows.count, column.capacity() * 3 / 2);
    RULECOV_RETURN_IF_ERROR(reserve_((capacity - column.capacity()) * sizeof(ValueId)));
    column.reserve(capacity);
  }
  return absl::OkStatus();
}

absl::Status RowWriter::Append(Rows& rows, uint32_t column, ScalarType type,
                               std::span<const int64_t> cells) {
  std::vector<ValueId>& ids = rows.columns[column];
  if ((coded_columns_ >> column & 1) == 0) {
    Intern(type, cells, ids);
    return ReserveNewValues();
  }
  for (const int64_t code : cells) {
    if (static_cast<uint64_t>(code) >= code_ids_.size()) {
      return Refuse(reason::kInvalidTensorData,
                    absl::StrCat("column ", column, " has code ", code, ", and there are ",
                                 code_ids_.size(), " values"));
    }
    ids.push_back(code_ids_[code]);
  }
  return absl::OkStatus();
}

void RowWriter::Intern(ScalarType type, std::span<const int64_t> numbers,
                       std::vector<ValueId>& ids) {
  if (type != ScalarType::kUint64 ||
      std::ranges::all_of(numbers, [](int64_t n) { return n >= 0; })) {
    values_.InternAll(numbers, ids);
    return;
  }
  for (const int64_t bits : numbers)
    ids.push_back(values_.Intern(UnsignedValue(static_cast<uint64_t>(bits))));
}

absl::Status RowWriter::ReserveNewValues() {
  const uint64_t bytes = values_.bytes();
  if (bytes <= reserved_value_bytes_) return absl::OkStatus();
  const uint64_t before = std::exchange(reserved_value_bytes_, bytes);
  return reserve_(bytes - before);
}

}  // namespace rulecov
