#include "server/upload/tensor_codec.h"

#include "core/base/status_macros.h"
#include "server/rpc/handlers.h"

namespace rulecov {
namespace {

template <typename T>
std::vector<T> VectorOf(const google::protobuf::RepeatedField<T>& field) {
  return {field.begin(), field.end()};
}

// A number that names no type stays one, for the core to refuse.
ScalarType DecodeScalarType(int type) {
  return static_cast<ScalarType>(type >= 0 && type <= UINT8_MAX ? type : 0);
}

absl::StatusOr<layout::Order> DecodeTileOrder(const v1::Layout& message) {
  if (message.has_row_major()) return layout::RowMajor{};
  if (message.has_column_major()) return layout::ColumnMajor{};
  if (message.has_strided()) return layout::Strided{VectorOf(message.strided().strides())};
  return Refuse(
      reason::kInvalidLayout,
      "the tiled layout needs outer and inner orders that are row-major, column-major or strided");
}

absl::StatusOr<TensorLayout::Fields> DecodeTiles(const v1::Layout& message) {
  layout::Tiled tiled;
  const v1::Layout* level = &message;
  for (; level->has_tiled(); level = &level->tiled().inner()) {
    RULECOV_ASSIGN_OR_RETURN(layout::Order outer, DecodeTileOrder(level->tiled().outer()));
    tiled.levels.push_back({VectorOf(level->tiled().tile_shape()), std::move(outer)});
  }
  RULECOV_ASSIGN_OR_RETURN(tiled.inner, DecodeTileOrder(*level));
  return tiled;
}

absl::StatusOr<TensorLayout::Fields> DecodeLayoutFields(const v1::Layout& message) {
  const v1::Layout::BlockPaged& paged = message.block_paged();
  const v1::Layout::Composite& composite = message.composite();
  const v1::Layout::PrivateExtension& extension = message.private_extension();
  switch (message.kind_case()) {
    case v1::Layout::kRowMajor:
      return layout::RowMajor{};
    case v1::Layout::kColumnMajor:
      return layout::ColumnMajor{};
    case v1::Layout::kStrided:
      return layout::Strided{VectorOf(message.strided().strides())};
    case v1::Layout::kTiled:
      return DecodeTiles(message);
    case v1::Layout::kMorton:
      return layout::Morton{VectorOf(message.morton().morton_bits())};
    case v1::Layout::kCoo:
      return layout::Coo{message.coo().nnz(), message.coo().is_sorted()};
    case v1::Layout::kCsr:
      return layout::Csr{message.csr().nnz()};
    case v1::Layout::kCsc:
      return layout::Csc{message.csc().nnz()};
    case v1::Layout::kCsf:
      return layout::Csf{message.csf().nnz(), VectorOf(message.csf().mode_order())};
    case v1::Layout::kBlockPaged:
      return layout::BlockPaged{paged.page_size(),
                                paged.num_pages(),
                                paged.paged_axis(),
                                paged.num_seqs(),
                                paged.kv_role(),
                                paged.layer_index(),
                                paged.block_table_index_type()};
    case v1::Layout::kComposite:
      return layout::Composite{static_cast<layout::Composition>(composite.composition_rule()),
                               static_cast<layout::Combine>(composite.combine_op()),
                               composite.member_count()};
    case v1::Layout::kHilbert:
      return layout::Hilbert{message.hilbert().hilbert_order(), message.hilbert().hilbert_rank()};
    case v1::Layout::kPrivateExtension:
      return layout::PrivateExtension{extension.tag(), extension.extension_layout_id(),
                                      extension.data()};
    case v1::Layout::kUnknown:
      return layout::Unknown{message.unknown().tag(), message.unknown().data()};
    case v1::Layout::KIND_NOT_SET:
      break;
  }
  return Refuse(reason::kInvalidLayout, "no layout is given");
}

absl::StatusOr<TensorLayout> DecodeLayout(const v1::Layout& message, Strictness strictness) {
  RULECOV_ASSIGN_OR_RETURN(TensorLayout::Fields fields, DecodeLayoutFields(message));
  return TensorLayout::Make(std::move(fields), strictness);
}

absl::StatusOr<RecordLayout> DecodeRecordLayout(const v1::RecordLayout& message) {
  if (message.types_size() != message.offsets_size() || message.types_size() > int{kMaxAtomArity}) {
    return Refuse(reason::kInvalidRecordLayout,
                  "a record has at most 16 fields, each with a type and an offset");
  }
  std::vector<Leaf> leaves(message.types_size());
  for (int i = 0; i < message.types_size(); ++i) {
    leaves[i] = {std::to_string(i), DecodeScalarType(message.types(i)), message.offsets(i)};
  }
  return RecordLayout::Make(std::move(leaves), message.stride());
}

}  // namespace

absl::StatusOr<Tensor> DecodeTensor(const v1::Tensor& message) {
  if (!v1::Tensor::MemberRole_IsValid(message.member_role())) {
    return Refuse(reason::kInvalidTensor, "a member's role is unknown");
  }
  Tensor tensor{.type = DecodeScalarType(message.element_type()),
                .shape = VectorOf(message.shape()),
                .buffer_sizes = VectorOf(message.buffer_sizes()),
                .byte_offset = message.byte_offset(),
                .as_mask = message.as_mask(),
                .sequence_lengths = VectorOf(message.sequence_lengths()),
                .is_base = message.member_role() == v1::Tensor::MEMBER_ROLE_BASE,
                .name = message.name()};
  RULECOV_ASSIGN_OR_RETURN(tensor.layout, DecodeLayout(message.layout(), Strictness::kStrict));
  if (message.has_record()) {
    RULECOV_ASSIGN_OR_RETURN(tensor.record, DecodeRecordLayout(message.record()));
  }
  if (message.index_type() != v1::ELEMENT_TYPE_UNSPECIFIED) {
    tensor.index_type = DecodeScalarType(message.index_type());
  }
  if (message.has_shard()) {
    tensor.shard = {VectorOf(message.shard().parent_shape()),
                    VectorOf(message.shard().shard_offset())};
  }
  return tensor;
}

absl::StatusOr<TensorTable> DecodeTensorTable(const v1::TensorTable& message) {
  if (!v1::TensorTable::Role_IsValid(message.role())) {
    return Refuse(reason::kInvalidTensor, "a table's role is unknown");
  }
  TensorTable table{.name = message.name(), .coded_columns = VectorOf(message.coded_columns())};
  if (message.role() == v1::TensorTable::ROLE_POSITIVES) table.role = TableRole::kPositives;
  if (message.role() == v1::TensorTable::ROLE_NEGATIVES) table.role = TableRole::kNegatives;
  return table;
}

absl::Status HandleDescribeLayout(Call& call) {
  v1::DescribeLayoutRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  RULECOV_ASSIGN_OR_RETURN(
      const TensorLayout layout,
      DecodeLayout(request.layout(),
                   request.permissive() ? Strictness::kPermissive : Strictness::kStrict));
  v1::DescribeLayoutResponse response;
  response.set_tag(layout.tag());
  response.set_name(layout.name());
  response.set_buffer_count(layout.buffer_count().value_or(0));
  response.set_is_virtual(layout.is_virtual());
  const Extents shape = VectorOf(request.shape().values());
  if (request.has_shape()) RULECOV_RETURN_IF_ERROR(layout.ValidateAgainstShape(shape));
  if (request.has_index()) {
    RULECOV_ASSIGN_OR_RETURN(const int64_t offset,
                             layout.ElementOffset(VectorOf(request.index().values()), shape));
    response.set_element_offset(offset);
  }
  return call.WriteLast(response);
}

}  // namespace rulecov
