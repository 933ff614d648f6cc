#include "core/tensor/layout.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/tensor/addressing.h"

namespace rulecov {
namespace {

struct VariantTraits {
  const char* name;
  uint8_t tag;
  TensorLayout::Kind kind;
  uint32_t buffers;
};

// In the order of TensorLayout::Fields. A zero depends on the fields, or is not known.
constexpr std::array<VariantTraits, std::variant_size_v<TensorLayout::Fields>> kVariants{{
    {"row-major", 0x01, TensorLayout::Kind::kDense, 1},
    {"column-major", 0x02, TensorLayout::Kind::kDense, 1},
    {"strided", 0x03, TensorLayout::Kind::kDense, 1},
    {"tiled", 0x04, TensorLayout::Kind::kDense, 1},
    {"Morton", 0x05, TensorLayout::Kind::kDense, 1},
    {"COO", 0x06, TensorLayout::Kind::kSparse, 2},
    {"CSR", 0x07, TensorLayout::Kind::kSparse, 3},
    {"CSC", 0x08, TensorLayout::Kind::kSparse, 3},
    {"CSF", 0x09, TensorLayout::Kind::kSparse, 0},
    {"block-paged", 0x0A, TensorLayout::Kind::kPaged, 3},
    {"composite", 0x0B, TensorLayout::Kind::kVirtual, 0},
    {"Hilbert", 0x40, TensorLayout::Kind::kDense, 1},
    {"private", 0, TensorLayout::Kind::kOpaque, 0},
    {"unknown", 0, TensorLayout::Kind::kOpaque, 0},
}};

bool IsPrivateCode(uint32_t code) { return code >= 0xF0 && code <= 0xFE; }

// Each FieldFault and ShapeFault returns what is wrong, or null.

const char* FieldFault(const auto& /*fields*/) { return nullptr; }

const char* FieldFault(const layout::Strided& strided) {
  return strided.strides.size() > kMaxRank ? "has more than 64 strides" : nullptr;
}

const char* FieldFault(const layout::Tiled& tiled) {
  if (tiled.levels.empty() || tiled.levels.size() > kMaxNesting) return "needs 1 to 8 levels";
  const size_t rank = tiled.levels[0].tile_shape.size();
  if (rank == 0 || rank > kMaxRank) return "needs a tile of rank 1 to 64";
  const auto has_rank = [&](const layout::Order& order) {
    const auto* strided = std::get_if<layout::Strided>(&order);
    return strided == nullptr || strided->strides.size() == rank;
  };
  const Extents* parent = nullptr;
  for (const auto& [tile, outer] : tiled.levels) {
    if (tile.size() != rank) return "has tiles of different ranks";
    if (!has_rank(outer) || !has_rank(tiled.inner)) return "needs one stride per dimension";
    for (size_t k = 0; k < rank; ++k) {
      if (tile[k] == 0) return "needs positive tile extents";
      // Otherwise two elements would share an address.
      if (parent != nullptr && (*parent)[k] % tile[k] != 0)
        return "needs nested tiles that divide their parent";
    }
    parent = &tile;
  }
  return nullptr;
}

const char* FieldFault(const layout::Morton& morton) {
  if (morton.bits.empty()) return "needs bits for each dimension";
  for (size_t k = 0; k < morton.bits.size(); ++k) {
    if (morton.bits[k] == 0) return "needs at least one bit per dimension";
    if ((morton.bits[k] - 1) * morton.bits.size() + k > 63) return "needs over 64 offset bits";
  }
  return nullptr;
}

const char* FieldFault(const layout::Hilbert& hilbert) {
  if (hilbert.order < 1 || hilbert.rank < 2) return "needs order 1 or more and rank 2 or more";
  return uint64_t{hilbert.order} * hilbert.rank > 64 ? "needs over 64 offset bits" : nullptr;
}

const char* FieldFault(const layout::Csf& csf) {
  if (csf.mode_order.size() < 3 || csf.mode_order.size() > kMaxRank) return "needs 3 to 64 modes";
  std::vector<uint32_t> modes = csf.mode_order;
  std::ranges::sort(modes);
  for (size_t k = 0; k < modes.size(); ++k) {
    if (modes[k] != k) return "needs a mode_order that is a permutation";
  }
  return nullptr;
}

const char* FieldFault(const layout::BlockPaged& paged) {
  if (paged.page_size == 0) return "needs a positive page_size";
  if (paged.paged_axis != 0) return "needs paged_axis 0";
  if (paged.kv_role > 2) return "needs kv_role 0, 1 or 2";
  return paged.index_type > 1 ? "needs index type 0 (u32) or 1 (u64)" : nullptr;
}

const char* FieldFault(const layout::Composite& composite) {
  using enum layout::Combine;
  if (composite.member_count == UINT32_MAX) return "needs a known number of members";
  switch (composite.rule) {
    case layout::Composition::kOverlay:
      if (composite.member_count == 0) return "overlay needs a base member";
      if (composite.combine == kReplace || composite.combine == kAdd) return nullptr;
      return "overlay must combine by replacing or adding";
    case layout::Composition::kPartition:
    case layout::Composition::kGroup:
      return composite.combine == kNone ? nullptr : "takes a combine_op only as an overlay";
  }
  return IsPrivateCode(static_cast<uint32_t>(composite.rule)) ? nullptr : "has an unknown rule";
}

const char* FieldFault(const layout::PrivateExtension& extension) {
  return IsPrivateCode(extension.tag) ? nullptr : "needs a tag from 0xF0 to 0xFE";
}

const char* FieldFault(const layout::Unknown& unknown) {
  if (unknown.tag >= 0x0C && unknown.tag <= 0xEF && unknown.tag != 0x40) return nullptr;
  return "needs a tag from 0x0C to 0x3F or from 0x41 to 0xEF";
}

const char* ShapeFault(const auto& /*fields*/, ExtentsView shape) {
  return shape.empty() ? "needs rank 1 or more" : nullptr;
}

const char* ShapeFault(const layout::RowMajor& /*fields*/, ExtentsView /*shape*/) {
  return nullptr;
}

const char* ShapeFault(const layout::Strided& strided, ExtentsView shape) {
  if (shape.empty()) return "needs rank 1 or more";
  return strided.strides.size() == shape.size() ? nullptr : "needs one stride per dimension";
}

const char* ShapeFault(const layout::Tiled& tiled, ExtentsView shape) {
  return tiled.levels[0].tile_shape.size() == shape.size() ? nullptr : "has tiles of another rank";
}

const char* ShapeFault(const layout::Morton& morton, ExtentsView shape) {
  if (morton.bits.size() != shape.size()) return "needs bits for each dimension";
  for (size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] == kUnresolvedExtent || morton.bits[k] == 64) continue;
    if (shape[k] > uint64_t{1} << morton.bits[k]) return "has too few bits for an extent";
  }
  return nullptr;
}

const char* ShapeFault(const layout::Hilbert& hilbert, ExtentsView shape) {
  if (hilbert.rank != shape.size()) return "has another rank";
  const auto fits = [&](uint64_t extent) {
    return extent == kUnresolvedExtent || extent == uint64_t{1} << hilbert.order;
  };
  return std::ranges::all_of(shape, fits) ? nullptr : "needs every extent to be 2^order";
}

const char* ShapeFault(const layout::Csr& /*fields*/, ExtentsView shape) {
  return shape.size() == 2 ? nullptr : "needs rank 2";
}

const char* ShapeFault(const layout::Csc& /*fields*/, ExtentsView shape) {
  return ShapeFault(layout::Csr{}, shape);
}

const char* ShapeFault(const layout::Csf& csf, ExtentsView shape) {
  return csf.mode_order.size() == shape.size() ? nullptr : "needs one mode per dimension";
}

const char* ShapeFault(const layout::BlockPaged& /*fields*/, ExtentsView shape) {
  return shape.size() == 3 ? nullptr : "needs rank 3";
}

const char* ShapeFault(const layout::Composite& composite, ExtentsView shape) {
  return shape.empty() && composite.rule != layout::Composition::kGroup ? "needs rank 1 or more"
                                                                        : nullptr;
}

}  // namespace

absl::StatusOr<TensorLayout> TensorLayout::Make(Fields fields, Strictness strictness) {
  TensorLayout made;
  made.fields_ = std::move(fields);
  if (const char* fault = std::visit([](const auto& f) { return FieldFault(f); }, made.fields_)) {
    return Refuse(reason::kInvalidLayout, absl::StrCat("the ", made.name(), " layout ", fault));
  }
  if (strictness == Strictness::kStrict) RULECOV_RETURN_IF_ERROR(made.CheckReadable());
  return made;
}

uint8_t TensorLayout::tag() const {
  if (const auto* extension = As<layout::PrivateExtension>()) return extension->tag;
  if (const auto* unknown = As<layout::Unknown>()) return unknown->tag;
  return kVariants[fields_.index()].tag;
}

const char* TensorLayout::name() const { return kVariants[fields_.index()].name; }

TensorLayout::Kind TensorLayout::kind() const {
  const auto* composite = As<layout::Composite>();
  if (composite != nullptr && composite->rule > layout::Composition::kGroup) return Kind::kOpaque;
  return kVariants[fields_.index()].kind;
}

std::optional<uint32_t> TensorLayout::buffer_count() const {
  if (const auto* csf = As<layout::Csf>()) return 2 * csf->mode_order.size() + 1;
  const uint32_t buffers = kVariants[fields_.index()].buffers;
  return buffers == 0 ? std::nullopt : std::optional(buffers);
}

absl::Status TensorLayout::CheckReadable() const {
  if (kind() != Kind::kOpaque) return absl::OkStatus();
  return Refuse(reason::kOpaqueLayout,
                absl::StrFormat("the meaning of this %s layout (tag 0x%02X) is not known, so its "
                                "data cannot be read",
                                name(), tag()));
}

absl::Status TensorLayout::ValidateAgainstShape(ExtentsView shape) const {
  if (kind() == Kind::kOpaque) return absl::OkStatus();
  if (shape.size() > kMaxRank) {
    return Refuse(reason::kLayoutShapeMismatch, "a shape has at most 64 dimensions");
  }
  const char* fault = std::visit([&](const auto& f) { return ShapeFault(f, shape); }, fields_);
  if (fault == nullptr) return absl::OkStatus();
  return Refuse(reason::kLayoutShapeMismatch,
                absl::StrCat("shape ", ExtentsText(shape), ": the ", name(), " layout ", fault));
}

absl::StatusOr<int64_t> TensorLayout::ElementOffset(ExtentsView index, ExtentsView shape) const {
  RULECOV_ASSIGN_OR_RETURN(const Addressing addressing, Addressing::Make(*this, shape));
  if (!std::ranges::equal(index, shape, std::less{})) {
    return Refuse(reason::kIndexOutOfRange,
                  absl::StrCat("the index lies outside shape ", ExtentsText(shape)));
  }
  return addressing.Offset(index);
}

}  // namespace rulecov
