#include "server/upload/assembler.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/store/dataset.h"
#include "proto/wire/arrays.h"
#include "proto/wire/values.h"

namespace rulecov {
namespace {

// Upper bounds, with the slack of growing vectors and hash tables.
constexpr size_t kBytesPerNumber = 64;
constexpr size_t kBytesPerSymbol = 128;
constexpr size_t kBytesPerCell = 2 * sizeof(ValueId);
constexpr size_t kBytesPerColumn = 512;

}  // namespace

absl::Status Assembler::Add(const v1::UploadPart& part) {
  switch (part.part_case()) {
    case v1::UploadPart::kValues:
      return AddValues(part.values());
    case v1::UploadPart::kRows:
      return AddRows(part.rows());
    case v1::UploadPart::kTensor:
      return tensors_.Add(part.tensor());
    case v1::UploadPart::kEnd:
      return absl::OkStatus();
    default:
      return Refuse(reason::kMalformedMessage, "a part of the upload is empty or of unknown kind");
  }
}

absl::StatusOr<DataSource> Assembler::Finish() && {
  RULECOV_RETURN_IF_ERROR(tensors_.Finish());
  ids_ = std::vector<ValueId>();
  RULECOV_RETURN_IF_ERROR(memory_.Grow(Dataset::BytesToBuild(source_)));
  return std::move(source_);
}

absl::Status Assembler::AddValues(const v1::Values& values) {
  const size_t count = ValueCount(values);
  if (ids_.size() + count > kMaxValues) {
    return Refuse(reason::kTableTooLarge, absl::StrCat("more than ", kMaxValues, " values"));
  }
  RULECOV_RETURN_IF_ERROR(memory_.Grow(
      count * (values.text().empty() ? kBytesPerNumber : kBytesPerSymbol) + values.text().size()));
  return VisitValues(values,
                     [&](ValueView value) { ids_.push_back(source_.values.Intern(value)); });
}

absl::Status Assembler::AddRows(const v1::Rows& rows) {
  RULECOV_ASSIGN_OR_RETURN(Rows* const table, TableFor(rows));
  const size_t count = rows.row_count();
  const auto refuse = [&](const char* cause) {
    return Refuse(reason::kMalformedTable,
                  absl::StrCat("rows of ", rows.name(), "/", rows.arity(), " ", cause));
  };
  if (rows.cells().size() != count * rows.arity() * sizeof(ValueId)) {
    return refuse("need one 32-bit cell for each row and argument");
  }
  RULECOV_RETURN_IF_ERROR(memory_.Grow(count * rows.arity() * kBytesPerCell));
  const char* cell = rows.cells().data();
  for (std::vector<ValueId>& column : table->columns) {
    column.resize(column.size() + count);
    for (ValueId& id : std::span(column).last(count)) {
      uint32_t position = 0;
      std::memcpy(&position, cell, sizeof(position));
      cell += sizeof(position);
      if (position >= ids_.size()) return refuse("name a value that was not sent before them");
      id = ids_[position];
    }
  }
  table->count += count;
  return absl::OkStatus();
}

absl::StatusOr<Rows*> Assembler::TableFor(const v1::Rows& rows) {
  const Signature signature{rows.name(), rows.arity()};
  const bool facts = rows.role() == v1::Rows::ROLE_FACTS;
  const bool positives = rows.role() == v1::Rows::ROLE_POSITIVES;
  if (!facts && !positives && rows.role() != v1::Rows::ROLE_NEGATIVES) {
    return Refuse(reason::kMalformedTable, "rows of " + signature.ToString() + " have no role");
  }
  if (const uint32_t most = facts ? kMaxAtomArity : kMaxHeadArity; signature.arity > most) {
    return Refuse(reason::kTableTooLarge,
                  absl::StrCat(signature.ToString(), " has more than ", most, " arguments"));
  }
  if (facts ? !source_.relations.contains(signature) : !source_.examples.contains(signature)) {
    RULECOV_RETURN_IF_ERROR(
        memory_.Grow((signature.arity + 1) * kBytesPerColumn + 2 * signature.name.size()));
  }
  Rows& table = facts       ? source_.relations[signature]
                : positives ? source_.examples[signature].positives
                            : source_.examples[signature].negatives;
  table.columns.resize(signature.arity);
  return &table;
}

}  // namespace rulecov
