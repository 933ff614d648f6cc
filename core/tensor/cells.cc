#include "core/tensor/cells.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "core/base/require.h"
#include "core/base/status_macros.h"
#include "core/tensor/entries.h"

namespace rulecov {
namespace {

// Steps `index` to the next line along `axis`. Returns false after the last.
bool NextLine(ExtentsView shape, uint32_t axis, Extents& index) {
  for (size_t k = shape.size(); k-- > 0;) {
    if (k != axis && ++index[k] < shape[k]) return true;
    index[k] = 0;
  }
  return false;
}

// The format stores no lengths. They follow from the pages only if there is one sequence, or if
// every page is full.
absl::StatusOr<Extents> SequenceLengths(const Tensor& tensor, const Indices& pointers) {
  const layout::BlockPaged& paged = *tensor.layout.As<layout::BlockPaged>();
  Extents lengths = tensor.sequence_lengths;
  if (lengths.empty() && paged.num_seqs == 1) lengths = {tensor.shape[0]};
  const bool is_known = !lengths.empty();
  uint64_t total = 0;
  for (uint64_t s = 0; s < paged.num_seqs; ++s) {
    const uint64_t pages = pointers[s + 1] - pointers[s];
    if (!is_known) lengths.push_back(SaturatingMultiply(pages, paged.page_size));
    if (DivideRoundingUp(lengths[s], paged.page_size) != pages) {
      return Refuse(reason::kInvalidTensorData, absl::StrCat("sequence ", s, " has ", pages,
                                                             " pages for ", lengths[s], " rows"));
    }
    total = SaturatingAdd(total, lengths[s]);
  }
  if (total == tensor.shape[0]) return lengths;
  return Refuse(reason::kInvalidTensorData,
                absl::StrCat("the sequences hold ", total, " rows, not ", tensor.shape[0],
                             is_known ? "" : "; pages that are not full need sequence_lengths"));
}

}  // namespace

absl::StatusOr<Cells> Cells::Read(const Tensor& tensor, DataCursor& data) {
  RULECOV_REQUIRE(CheckTensor(tensor).ok() && !IsSparse(tensor) && !IsGroup(tensor) &&
                  !tensor.record);
  const Extents& shape = tensor.shape;
  if (tensor.layout.kind() == TensorLayout::Kind::kDense) {
    RULECOV_ASSIGN_OR_RETURN(Addressing addressing, Addressing::Make(tensor.layout, shape));
    const std::byte* origin = data.Take(tensor.buffer_sizes[0]).subspan(tensor.byte_offset).data();
    return Cells({tensor.type, origin}, shape, std::move(addressing));
  }
  const auto* composite = tensor.layout.As<layout::Composite>();
  RULECOV_ASSIGN_OR_RETURN(
      Cells cells,
      Zeros(tensor.type, composite != nullptr ? shape : Extents{shape[0], shape[1] * shape[2]}));
  if (composite == nullptr) RULECOV_RETURN_IF_ERROR(cells.CopyPages(tensor, data));
  for (const Tensor& member : tensor.members) {
    RULECOV_RETURN_IF_ERROR(
        cells.ApplyMember(member, composite->combine == layout::Combine::kAdd, data));
  }
  return cells;
}

absl::Status Cells::ForEachRun(uint32_t axis, RunVisitor visit) const {
  if (VolumeOf(shape_) == 0) return absl::OkStatus();
  const std::optional<int64_t> stride = addressing_.Stride(axis);
  std::vector<int64_t> buffer(std::min(kRunLength, shape_[axis]));
  Extents index(shape_.size());
  do {
    for (uint64_t first = 0; first < shape_[axis]; first += kRunLength) {
      const auto run = std::span(buffer).first(std::min(kRunLength, shape_[axis] - first));
      index[axis] = first;
      if (stride) {
        elements_.Read(addressing_.Offset(index), *stride, run);
      } else {
        for (int64_t& cell : run) {
          cell = elements_[addressing_.Offset(index)];
          ++index[axis];
        }
        index[axis] = first;
      }
      RULECOV_RETURN_IF_ERROR(visit(index, run));
    }
  } while (NextLine(shape_, axis, index));
  return absl::OkStatus();
}

absl::StatusOr<Cells> Cells::Zeros(ScalarType type, const Extents& shape) {
  RULECOV_ASSIGN_OR_RETURN(Addressing addressing, Addressing::Make(TensorLayout(), shape));
  Cells cells({type, nullptr}, shape, std::move(addressing));
  cells.assembled_.resize(BytesFor(type, VolumeOf(shape)));
  cells.elements_.origin = cells.assembled_.data();
  return cells;
}

absl::Status Cells::CopyPages(const Tensor& tensor, DataCursor& data) {
  const layout::BlockPaged& paged = *tensor.layout.As<layout::BlockPaged>();
  const Bytes pool = data.Take(tensor.buffer_sizes[0]);
  const Indices table(IndexTypeOf(paged), data.Take(tensor.buffer_sizes[1]));
  const Indices pointers(IndexTypeOf(paged), data.Take(tensor.buffer_sizes[2]));
  RULECOV_RETURN_IF_ERROR(CheckPointers(pointers, paged.num_seqs, table.size()));
  RULECOV_ASSIGN_OR_RETURN(const Extents lengths, SequenceLengths(tensor, pointers));
  const uint64_t row_bytes = BytesFor(tensor.type, shape_[1]);
  auto out = assembled_.begin();
  uint64_t slot = 0;
  for (const uint64_t length : lengths) {
    for (uint64_t row = 0; row < length; row += paged.page_size) {
      const uint64_t page = table[slot++];
      if (page >= paged.num_pages) {
        return Refuse(reason::kInvalidTensorData,
                      absl::StrCat("the block table names page ", page, " of ", paged.num_pages));
      }
      const uint64_t rows = std::min<uint64_t>(paged.page_size, length - row);
      out =
          std::ranges::copy(pool.subspan(page * paged.page_size * row_bytes, rows * row_bytes), out)
              .out;
    }
  }
  return absl::OkStatus();
}

absl::Status Cells::ApplyMember(const Tensor& member, bool add, DataCursor& data) {
  const Extents& corner = member.shard->offset;
  Extents index(shape_.size());
  if (IsSparse(member)) {
    RULECOV_ASSIGN_OR_RETURN(const Entries entries, ReadEntries(member, data));
    for (size_t n = 0; n < entries.size(); ++n) {
      for (size_t k = 0; k < index.size(); ++k) index[k] = corner[k] + entries.coordinates[k][n];
      RULECOV_RETURN_IF_ERROR(Put(addressing_.Offset(index), entries.values[n], add));
    }
    return absl::OkStatus();
  }
  RULECOV_ASSIGN_OR_RETURN(const Cells patch, Read(member, data));
  const auto axis =
      static_cast<uint32_t>(std::ranges::max_element(member.shape) - member.shape.begin());
  const int64_t stride = *addressing_.Stride(axis);
  return patch.ForEachRun(axis, [&](ExtentsView start, std::span<const int64_t> run) {
    std::ranges::transform(corner, start, index.begin(), std::plus{});
    const int64_t first = addressing_.Offset(index);
    for (int64_t i = 0; i < std::ssize(run); ++i) {
      RULECOV_RETURN_IF_ERROR(Put(first + i * stride, run[i], add));
    }
    return absl::OkStatus();
  });
}

absl::Status Cells::Put(int64_t offset, int64_t value, bool add) {
  if (add) RULECOV_RETURN_IF_ERROR(AddElement(elements_.type, elements_[offset], value));
  if (elements_.type == ScalarType::kBool) {
    const std::byte bit = std::byte{1} << (offset & 7);
    std::byte& packed = assembled_[offset >> 3];
    packed = value != 0 ? packed | bit : packed & ~bit;
  } else {
    VisitInteger(elements_.type, [&](auto zero) {
      std::memcpy(&assembled_[offset * sizeof(zero)], &value, sizeof(zero));
    });
  }
  return absl::OkStatus();
}

}  // namespace rulecov
