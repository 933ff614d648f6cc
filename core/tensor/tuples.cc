#include "core/tensor/tuples.h"

#include <algorithm>

#include "core/base/require.h"
#include "core/base/status_macros.h"
#include "core/tensor/cells.h"
#include "core/tensor/entries.h"

namespace rulecov {
namespace {

absl::Status AppendCoordinates(const std::vector<std::vector<uint64_t>>& coordinates,
                               RowWriter& writer, Rows& rows) {
  const size_t count = coordinates[0].size();
  RULECOV_RETURN_IF_ERROR(writer.Extend(rows, coordinates.size(), count));
  for (uint32_t k = 0; k < coordinates.size(); ++k) {
    const std::span bits(reinterpret_cast<const int64_t*>(coordinates[k].data()), count);
    for (size_t first = 0; first < count; first += Cells::kRunLength) {
      const auto run = bits.subspan(first, std::min(Cells::kRunLength, count - first));
      RULECOV_RETURN_IF_ERROR(writer.Append(rows, k, ScalarType::kUint64, run));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadMask(const Cells& cells, uint32_t rank, RowWriter& writer, Rows& rows) {
  const uint32_t last = rank - 1;
  std::vector<std::vector<uint64_t>> found(rank);
  RULECOV_RETURN_IF_ERROR(
      cells.ForEachRun(last, [&](ExtentsView index, std::span<const int64_t> run) {
        for (size_t i = 0; i < run.size(); ++i) {
          if (run[i] != 0) found[last].push_back(index[last] + i);
        }
        for (uint32_t k = 0; k < last; ++k) found[k].resize(found[last].size(), index[k]);
        if (found[last].size() < Cells::kRunLength) return absl::OkStatus();
        RULECOV_RETURN_IF_ERROR(AppendCoordinates(found, writer, rows));
        for (auto& column : found) column.clear();
        return absl::OkStatus();
      }));
  return AppendCoordinates(found, writer, rows);
}

absl::Status ReadRecords(const Tensor& tensor, DataCursor& data, RowWriter& writer, Rows& rows) {
  const RecordLayout& record = *tensor.record;
  const uint64_t count = tensor.shape[0];
  DataCursor records(data.Take(tensor.buffer_sizes[0]).subspan(tensor.byte_offset));
  std::vector<int64_t> buffer(std::min(Cells::kRunLength, count));
  std::vector<std::vector<std::byte>> storage;
  for (const Leaf& leaf : record.leaves()) storage.emplace_back(BytesFor(leaf.type, buffer.size()));
  const std::vector<std::span<std::byte>> columns(storage.begin(), storage.end());
  for (uint64_t first = 0; first < count; first += Cells::kRunLength) {
    const auto run = std::span(buffer).first(std::min(Cells::kRunLength, count - first));
    RULECOV_RETURN_IF_ERROR(
        Scatter(record, records.Take(run.size() * record.stride()), columns).status());
    for (uint32_t k = 0; k < columns.size(); ++k) {
      const ScalarType type = record.leaves()[k].type;
      Elements{type, columns[k].data()}.Read(0, 1, run);
      RULECOV_RETURN_IF_ERROR(writer.Append(rows, k, type, run));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<uint32_t> ArityOf(const Tensor& tensor) {
  const ExtentsView shape = tensor.shape;
  if (shape.empty()) return Refuse(reason::kInvalidTensor, "a scalar is not a relation");
  if (tensor.as_mask || IsSparse(tensor)) return shape.size();
  if (tensor.type == ScalarType::kBool && !tensor.record) {
    return Refuse(reason::kInvalidTensor,
                  "booleans are read only as a mask, when that is asked for");
  }
  if (shape.size() > 2 && tensor.layout.kind() != TensorLayout::Kind::kPaged) {
    return Refuse(reason::kInvalidTensor,
                  absl::StrCat("shape ", ExtentsText(shape),
                               " is not [rows, arity], and no mask was asked for"));
  }
  const uint64_t arity =
      tensor.record ? tensor.record->leaves().size() : VolumeOf(shape.subspan(1));
  if (shape[0] <= kMaxRows && arity <= kMaxAtomArity) return arity;
  return Refuse(reason::kTensorTooLarge,
                absl::StrCat("a table has at most ", kMaxRows, " rows and ", kMaxAtomArity,
                             " columns, not ", shape[0], " and ", arity));
}

absl::Status ReadTuples(const Tensor& tensor, bool ordered, DataCursor& data, RowWriter& writer,
                        Rows& rows) {
  RULECOV_REQUIRE(ArityOf(tensor).ok());
  if (IsSparse(tensor)) {
    RULECOV_ASSIGN_OR_RETURN(Entries entries, ReadEntries(tensor, data));
    if (ordered) SortEntries(entries);
    return AppendCoordinates(entries.coordinates, writer, rows);
  }
  const uint32_t arity = *ArityOf(tensor);
  if (!tensor.as_mask) RULECOV_RETURN_IF_ERROR(writer.Extend(rows, arity, tensor.shape[0]));
  if (tensor.record) return ReadRecords(tensor, data, writer, rows);
  RULECOV_ASSIGN_OR_RETURN(const Cells cells, Cells::Read(tensor, data));
  if (tensor.as_mask) return ReadMask(cells, arity, writer, rows);
  return cells.ForEachRun(0, [&](ExtentsView index, std::span<const int64_t> run) {
    return writer.Append(rows, index.size() == 1 ? 0 : index[1], tensor.type, run);
  });
}

}  // namespace rulecov
