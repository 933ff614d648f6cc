#include "core/tensor/table.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "core/base/status_macros.h"
#include "core/tensor/cells.h"
#include "core/tensor/tuples.h"

namespace rulecov {
namespace {

uint64_t TensorCount(const Tensor& tensor) {
  uint64_t count = 1;
  for (const Tensor& member : tensor.members) count += TensorCount(member);
  return count;
}

uint64_t StoredEntries(const Tensor& tensor) {
  if (!tensor.layout.is_virtual()) return EntryCount(tensor.layout);
  uint64_t count = 0;
  for (const Tensor& member : tensor.members) count = SaturatingAdd(count, StoredEntries(member));
  return count;
}

// Visits the tensors that hold tuples, each with the name of its relation.
absl::Status ForEachRelation(
    const Tensor& tensor, const std::string& inherited,
    absl::FunctionRef<absl::Status(const Tensor&, const std::string&)> visit) {
  const std::string& name = tensor.name.empty() ? inherited : tensor.name;
  if (!IsGroup(tensor)) return visit(tensor, name);
  for (const Tensor& member : tensor.members)
    RULECOV_RETURN_IF_ERROR(ForEachRelation(member, name, visit));
  return absl::OkStatus();
}

absl::Status CheckRelations(const TensorTable& table) {
  std::map<std::string_view, uint32_t> united_arities;
  const uint64_t least_arity =
      table.coded_columns.empty() ? 0 : uint64_t{std::ranges::max(table.coded_columns)} + 1;
  if (least_arity > kMaxAtomArity) {
    return Refuse(reason::kInvalidTensor, "a coded column is past the largest arity");
  }
  return ForEachRelation(
      table.tensor, table.name, [&](const Tensor& tensor, const std::string& name) {
        RULECOV_ASSIGN_OR_RETURN(const uint32_t arity, ArityOf(tensor));
        if (name.empty() && table.role == TableRole::kFacts) {
          return Refuse(reason::kInvalidTensor, "a relation needs a name");
        }
        if (arity < least_arity) {
          return Refuse(reason::kInvalidTensor,
                        absl::StrCat("coded column ", least_arity - 1, " is past arity ", arity));
        }
        if (tensor.name.empty() && united_arities.emplace(name, arity).first->second != arity) {
          return Refuse(reason::kInvalidComposite,
                        "the unnamed members of a group are united, so they need one arity");
        }
        return absl::OkStatus();
      });
}

Rows& RowsFor(TableRole role, const Signature& signature, DataSource& source) {
  if (role == TableRole::kFacts) return source.relations[signature];
  ExampleRows& examples = source.examples[signature];
  return role == TableRole::kPositives ? examples.positives : examples.negatives;
}

}  // namespace

absl::StatusOr<CheckedTable> CheckedTable::Make(TensorTable table, uint64_t max_cells) {
  CheckedTable checked(std::move(table));
  RULECOV_RETURN_IF_ERROR(NameTable(checked.table_, checked.Check(max_cells)));
  return checked;
}

absl::Status CheckedTable::Check(uint64_t max_cells) {
  if (TensorCount(table_.tensor) > kMaxTableTensors) {
    return Refuse(reason::kTensorTooLarge,
                  absl::StrCat("a table has at most ", kMaxTableTensors, " tensors"));
  }
  RULECOV_RETURN_IF_ERROR(CheckTensor(table_.tensor));
  RULECOV_RETURN_IF_ERROR(CheckRelations(table_));
  Measure(table_.tensor);
  const uint64_t most = std::min(
      max_cells, SaturatingAdd(kFreeCells, SaturatingMultiply(kCellsPerByte, data_bytes_)));
  if (cells_ > most || std::max({cells_, data_bytes_, scratch_bytes_}) > INT64_MAX) {
    return Refuse(reason::kTensorTooLarge, absl::StrCat(data_bytes_, " bytes describe ", cells_,
                                                        " cells, and may describe at most ", most));
  }
  // The runs in which cells are read: one for each level of nesting, or for each column.
  scratch_bytes_ += std::min(cells_, 2 * Cells::kRunLength) * (kMaxAtomArity + 1) * sizeof(int64_t);
  return absl::OkStatus();
}

void CheckedTable::Measure(const Tensor& tensor) {
  for (const uint64_t size : tensor.buffer_sizes) data_bytes_ = SaturatingAdd(data_bytes_, size);
  for (const Tensor& member : tensor.members) Measure(member);
  if (IsGroup(tensor)) return;
  uint64_t cells = VolumeOf(tensor.shape);
  uint64_t scratch = 0;
  if (tensor.record) {
    cells = SaturatingMultiply(cells, tensor.record->leaves().size());
  } else if (IsSparse(tensor)) {
    cells = StoredEntries(tensor);
    // Coordinates and a value, room for a composite's columns to grow, and three words to sort by.
    const uint64_t words = (tensor.shape.size() + 1) * (tensor.layout.is_virtual() ? 2 : 1) + 3;
    scratch = SaturatingMultiply(cells, words * sizeof(uint64_t));
  } else if (const auto* paged = tensor.layout.As<layout::BlockPaged>()) {
    scratch = SaturatingAdd(BytesFor(tensor.type, cells),
                            BytesFor(ScalarType::kUint64, 2 * uint64_t{paged->num_seqs}));
  } else if (tensor.layout.is_virtual()) {
    scratch = BytesFor(tensor.type, cells);
  }
  cells_ = SaturatingAdd(cells_, cells);
  scratch_bytes_ = SaturatingAdd(scratch_bytes_, scratch);
}

absl::Status CheckedTable::CheckDataSize(uint64_t bytes) const {
  if (bytes == data_bytes_) return absl::OkStatus();
  return NameTable(
      table_, Refuse(reason::kBufferSizeMismatch,
                     absl::StrCat(data_bytes_, " bytes were described, and ", bytes, " came")));
}

absl::Status CheckedTable::Read(Bytes data, std::span<const ValueId> code_ids, DataSource& source,
                                ReserveBytes reserve) const {
  RULECOV_RETURN_IF_ERROR(CheckDataSize(data.size()));
  DataCursor cursor(data);
  uint32_t coded_columns = 0;
  for (const uint32_t column : table_.coded_columns) coded_columns |= 1U << column;
  RowWriter writer(source.values, coded_columns, code_ids, reserve);
  const auto read = [&](const Tensor& tensor, const std::string& name) {
    // A group holds many relations, and each costs a copy of its name and a node of a map.
    RULECOV_RETURN_IF_ERROR(reserve(name.size() + 1024));
    Rows& rows = RowsFor(table_.role, {name, *ArityOf(tensor)}, source);
    return ReadTuples(tensor, /*ordered=*/table_.role != TableRole::kFacts, cursor, writer, rows);
  };
  return NameTable(table_, ForEachRelation(table_.tensor, table_.name, read));
}

absl::Status NameTable(const TensorTable& table, const absl::Status& status) {
  const std::optional<Refusal> refusal = RefusalOf(status);
  // Other errors come from the caller's own budget, and pass unchanged.
  if (!refusal || !absl::IsInvalidArgument(status)) return status;
  constexpr const char* kRoles[] = {"relation", "positives", "negatives"};
  const std::string name = absl::Utf8SafeCHexEscape(table.name.substr(0, 100));
  return Refuse({refusal->reason},
                absl::StrCat(kRoles[static_cast<int>(table.role)], name.empty() ? "" : " ", name,
                             ": ", refusal->cause));
}

}  // namespace rulecov
