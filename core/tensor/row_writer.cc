#include "core/tensor/row_writer.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "core/tensor/cells.h"

namespace rulecov {

absl::Status RowWriter::ReadCodeBook(const CodeBook& book, DataCursor& data) {
  for (const uint32_t column : book.columns) coded_columns_ |= 1U << column;
  code_ids_.reserve(book.size());
  for (const auto& [type, count] : {std::pair(ScalarType::kInt64, book.signed_count),
                                    std::pair(ScalarType::kUint64, book.unsigned_count)}) {
    for (uint64_t first = 0; first < count; first += Cells::kRunLength) {
      std::vector<int64_t> run(std::min(Cells::kRunLength, count - first));
      Elements{type, data.Take(BytesFor(type, run.size())).data()}.Read(0, 1, run);
      Intern(type, run, code_ids_);
      RULECOV_RETURN_IF_ERROR(ReserveNewValues());
    }
  }
  const Indices lengths(ScalarType::kUint32,
                        data.Take(BytesFor(ScalarType::kUint32, book.symbol_count)));
  uint64_t text_bytes = 0;
  for (uint64_t i = 0; i < lengths.size(); ++i) text_bytes += lengths[i];
  if (text_bytes != book.text_bytes) {
    return Refuse(reason::kInvalidTensorData,
                  absl::StrCat("the dictionary's symbols take ", text_bytes, " bytes, not ",
                               book.text_bytes));
  }
  for (uint64_t i = 0; i < lengths.size(); ++i) {
    const Bytes text = data.Take(lengths[i]);
    code_ids_.push_back(
        values_.Intern(std::string_view(reinterpret_cast<const char*>(text.data()), text.size())));
    if (i % Cells::kRunLength == 0) RULECOV_RETURN_IF_ERROR(ReserveNewValues());
  }
  return ReserveNewValues();
}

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
                    absl::StrCat("column ", column, " has code ", code, ", and the dictionary has ",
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
  return reserve_(bytes - std::exchange(reserved_value_bytes_, bytes));
}

}  // namespace rulecov
