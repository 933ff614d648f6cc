#include "client/cpp/upload_parts.h"

#include <algorithm>

#include "proto/wire/arrays.h"
#include "proto/wire/values.h"

namespace rulecov {
namespace {

// Small enough to stay in the processor's cache from encoding to sending.
constexpr size_t kPartBytes = 512 << 10;

bool IsRectangular(const Rows& rows, uint32_t arity) {
  return (rows.count == 0 || rows.columns.size() == arity) &&
         std::ranges::all_of(rows.columns,
                             [&](const auto& column) { return column.size() == rows.count; });
}

}  // namespace

absl::StatusOr<UploadParts> UploadParts::Of(const DataSource& source, const ReadyParts* ready) {
  UploadParts parts(source.values, ready);
  for (const auto& [signature, rows] : source.relations) {
    parts.tables_.push_back({v1::Rows::ROLE_FACTS, &signature, &rows});
  }
  for (const auto& [signature, examples] : source.examples) {
    parts.tables_.push_back({v1::Rows::ROLE_POSITIVES, &signature, &examples.positives});
    parts.tables_.push_back({v1::Rows::ROLE_NEGATIVES, &signature, &examples.negatives});
  }
  for (const Table& table : parts.tables_) {
    if (!IsRectangular(*table.rows, table.signature->arity)) {
      return absl::InvalidArgumentError(table.signature->ToString() +
                                        " needs one column per argument, each with every row");
    }
  }
  return parts;
}

void UploadParts::Next(v1::UploadPart& part) {
  part.Clear();
  if (next_value_ < values_->size()) {
    NextValues(*part.mutable_values());
  } else if (next_table_ < tables_.size()) {
    NextRows(*part.mutable_rows());
  } else if (ready_ != nullptr && next_ready_ < ready_->size()) {
    NextReady(part);
  } else {
    part.mutable_end();
  }
}

void UploadParts::NextValues(v1::Values& values) {
  while (next_value_ < values_->size() &&
         values.numbers().size() + values.text().size() < kPartBytes) {
    AppendValue((*values_)[next_value_++], values);
  }
}

void UploadParts::NextRows(v1::Rows& rows) {
  const Table& table = tables_[next_table_];
  const size_t row_bytes = table.signature->arity * sizeof(ValueId);
  const size_t count = std::min(table.rows->count - next_row_, kPartBytes / (row_bytes + 1) + 1);
  rows.set_role(table.role);
  rows.set_name(table.signature->name);
  rows.set_arity(table.signature->arity);
  rows.set_row_count(count);
  rows.mutable_cells()->reserve(count * row_bytes);
  for (const std::vector<ValueId>& column : table.rows->columns) {
    AppendArray(std::span(column).subspan(next_row_, count), *rows.mutable_cells());
  }
  next_row_ += count;
  if (next_row_ == table.rows->count) {
    ++next_table_;
    next_row_ = 0;
  }
}

void UploadParts::NextReady(v1::UploadPart& part) {
  const auto& next = (*ready_)[next_ready_];
  if (const auto* buffer = std::get_if<std::string_view>(&next)) {
    part.mutable_tensor()->mutable_data()->assign(buffer->substr(next_byte_, kPartBytes));
    next_byte_ += kPartBytes;
    if (next_byte_ < buffer->size()) return;
  } else {
    part = std::get<v1::UploadPart>(next);
  }
  ++next_ready_;
  next_byte_ = 0;
}

}  // namespace rulecov
