#include "core/tensor/tensor.h"

#include <algorithm>

#include "core/base/bounds.h"
#include "core/base/status_macros.h"
#include "core/tensor/addressing.h"
#include "core/tensor/elements.h"
#include "core/tensor/members.h"

namespace rulecov {
namespace {

// Returns what is wrong with the fields beside the layout, or null.
const char* DescriptorFault(const Tensor& tensor) {
  const TensorLayout::Kind kind = tensor.layout.kind();
  const bool is_paged = kind == TensorLayout::Kind::kPaged;
  if (tensor.byte_offset != 0 && kind != TensorLayout::Kind::kDense) {
    return "only a dense tensor has a byte_offset";
  }
  if (!tensor.sequence_lengths.empty() && !is_paged) return "only paged rows have sequence lengths";
  if (!tensor.members.empty() && !tensor.layout.is_virtual()) return "only a composite has members";
  if (IsGroup(tensor)) return tensor.as_mask ? "ask for a mask on the members of a group" : nullptr;
  if (tensor.shape.size() > kMaxAtomArity) return "a relation has at most 16 dimensions";
  if (std::ranges::contains(tensor.shape, kUnresolvedExtent)) return "an extent is unresolved";
  if (tensor.record) {
    const bool is_plain =
        tensor.layout == TensorLayout() && tensor.shape.size() == 1 && !tensor.as_mask;
    return is_plain ? nullptr : "records need a row-major table of rank 1";
  }
  if (!IsInteger(tensor.type) && tensor.type != ScalarType::kBool) {
    return "elements must be integers or booleans";
  }
  if (!IsInteger(tensor.index_type)) return "indices must be integers";
  if (is_paged && (tensor.as_mask || !IsInteger(tensor.type))) return "paged rows are not a mask";
  if (tensor.shard && (is_paged || tensor.layout.As<layout::Csf>() != nullptr)) {
    return "a CSF or block-paged tensor cannot be a shard";
  }
  return nullptr;
}

absl::Status CheckShard(const Tensor& tensor) {
  const auto& [parent, offset] = *tensor.shard;
  bool fits = parent.size() == tensor.shape.size() && offset.size() == parent.size();
  for (size_t k = 0; fits && k < parent.size(); ++k) {
    fits = offset[k] <= parent[k] && tensor.shape[k] <= parent[k] - offset[k];
  }
  if (fits) return absl::OkStatus();
  return Refuse(reason::kInvalidTensor, absl::StrCat("a shard of shape ", ExtentsText(tensor.shape),
                                                     " does not lie within its parent"));
}

absl::Status CheckBufferSize(const Tensor& tensor, size_t buffer, uint64_t needed) {
  if (tensor.buffer_sizes[buffer] >= needed) return absl::OkStatus();
  return Refuse(reason::kBufferSizeMismatch,
                absl::StrCat("buffer ", buffer, " of a ", tensor.layout.name(), " tensor of shape ",
                             ExtentsText(tensor.shape), " has ", tensor.buffer_sizes[buffer],
                             " bytes and needs ", needed));
}

absl::Status CheckDenseBuffer(const Tensor& tensor) {
  RULECOV_ASSIGN_OR_RETURN(const Addressing range, Addressing::Make(tensor.layout, tensor.shape));
  const auto bytes_of = [&](uint64_t count) {
    return tensor.record ? SaturatingMultiply(count, tensor.record->stride())
                         : BytesFor(tensor.type, count);
  };
  if (bytes_of(range.before()) > tensor.byte_offset) {
    return Refuse(
        reason::kBufferSizeMismatch,
        absl::StrCat("negative strides need a byte_offset of at least ", bytes_of(range.before())));
  }
  return CheckBufferSize(tensor, 0, SaturatingAdd(tensor.byte_offset, bytes_of(range.end())));
}

absl::Status CheckSparseBuffers(const Tensor& tensor) {
  const uint64_t entries = EntryCount(tensor.layout);
  const auto check_indices = [&](size_t buffer, uint64_t count) {
    return CheckBufferSize(tensor, buffer, BytesFor(tensor.index_type, count));
  };
  RULECOV_RETURN_IF_ERROR(CheckBufferSize(tensor, 0, BytesFor(tensor.type, entries)));
  if (tensor.layout.As<layout::Coo>() != nullptr) {
    return check_indices(1, SaturatingMultiply(entries, tensor.shape.size()));
  }
  if (tensor.layout.As<layout::Csf>() != nullptr) {
    return check_indices(tensor.buffer_sizes.size() - 1, entries);
  }
  RULECOV_RETURN_IF_ERROR(check_indices(1, entries));
  return check_indices(2, tensor.shape[tensor.layout.As<layout::Csr>() != nullptr ? 0 : 1] + 1);
}

absl::Status CheckPagedBuffers(const Tensor& tensor, const layout::BlockPaged& paged) {
  if (!tensor.sequence_lengths.empty() && tensor.sequence_lengths.size() != paged.num_seqs) {
    return Refuse(reason::kInvalidTensor, "paged rows need one length per sequence");
  }
  const Extents pool{paged.num_pages, paged.page_size, tensor.shape[1], tensor.shape[2]};
  RULECOV_RETURN_IF_ERROR(CheckBufferSize(tensor, 0, BytesFor(tensor.type, VolumeOf(pool))));
  return CheckBufferSize(tensor, 2, BytesFor(IndexTypeOf(paged), uint64_t{paged.num_seqs} + 1));
}

absl::Status CheckNested(const Tensor& tensor, uint32_t depth) {
  RULECOV_RETURN_IF_ERROR(tensor.layout.CheckReadable());
  RULECOV_RETURN_IF_ERROR(tensor.layout.ValidateAgainstShape(tensor.shape));
  if (const char* fault = DescriptorFault(tensor)) return Refuse(reason::kInvalidTensor, fault);
  if (tensor.shard) RULECOV_RETURN_IF_ERROR(CheckShard(tensor));
  const uint32_t buffers = tensor.layout.buffer_count().value_or(0);
  if (tensor.buffer_sizes.size() != buffers) {
    return Refuse(reason::kBufferSizeMismatch,
                  absl::StrCat("the ", tensor.layout.name(), " layout has ", buffers,
                               " buffers, not ", tensor.buffer_sizes.size()));
  }
  if (tensor.layout.kind() == TensorLayout::Kind::kDense) return CheckDenseBuffer(tensor);
  if (tensor.layout.kind() == TensorLayout::Kind::kSparse) return CheckSparseBuffers(tensor);
  if (const auto* paged = tensor.layout.As<layout::BlockPaged>()) {
    return CheckPagedBuffers(tensor, *paged);
  }
  if (depth == kMaxNesting)
    return Refuse(reason::kInvalidComposite, "composites nest at most 8 deep");
  for (const Tensor& member : tensor.members)
    RULECOV_RETURN_IF_ERROR(CheckNested(member, depth + 1));
  return CheckMembers(tensor);
}

}  // namespace

bool IsGroup(const Tensor& tensor) {
  const auto* composite = tensor.layout.As<layout::Composite>();
  return composite != nullptr && composite->rule == layout::Composition::kGroup;
}

bool IsSparse(const Tensor& tensor) {
  if (tensor.members.empty()) return tensor.layout.kind() == TensorLayout::Kind::kSparse;
  return !IsGroup(tensor) && IsSparse(tensor.members[0]);
}

uint64_t EntryCount(const TensorLayout& layout) {
  RULECOV_REQUIRE(layout.kind() == TensorLayout::Kind::kSparse);
  if (const auto* coo = layout.As<layout::Coo>()) return coo->nnz;
  if (const auto* csr = layout.As<layout::Csr>()) return csr->nnz;
  if (const auto* csc = layout.As<layout::Csc>()) return csc->nnz;
  return layout.As<layout::Csf>()->nnz;
}

ScalarType IndexTypeOf(const layout::BlockPaged& paged) {
  return paged.index_type == 0 ? ScalarType::kUint32 : ScalarType::kUint64;
}

absl::Status CheckTensor(const Tensor& tensor) { return CheckNested(tensor, 0); }

}  // namespace rulecov
