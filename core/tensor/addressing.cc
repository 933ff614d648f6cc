#include "core/tensor/addressing.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/base/require.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

// Bit b of coordinate k becomes bit b * rank + k.
uint64_t InterleaveBits(ExtentsView index) {
  uint64_t offset = 0;
  for (size_t k = 0; k < index.size(); ++k) {
    for (uint64_t bits = index[k]; bits != 0; bits &= bits - 1) {
      offset |= uint64_t{1} << (std::countr_zero(bits) * index.size() + k);
    }
  }
  return offset;
}

// Skilling's method, from "Programming the Hilbert curve".
uint64_t HilbertOffset(ExtentsView index, uint32_t order) {
  std::array<uint64_t, kMaxRank> storage;
  const std::span<uint64_t> x(storage.data(), index.size());
  std::ranges::copy(index, x.begin());
  uint64_t first = index[0];
  for (uint64_t bit = uint64_t{1} << (order - 1); bit > 1; bit >>= 1) {
    // Where the bit is set, the lower bits of the first coordinate are inverted; elsewhere they
    // are exchanged. A branch on it could not be predicted.
    const auto inverted = [&](uint64_t value) { return (value & bit) - ((value & bit) != 0); };
    first ^= inverted(first);
    for (uint64_t& coordinate : x.subspan(1)) {
      const uint64_t exchanged = (first ^ coordinate) & (bit - 1) & ~inverted(coordinate);
      first ^= inverted(coordinate) | exchanged;
      coordinate ^= exchanged;
    }
  }
  x[0] = first;
  for (size_t k = 1; k < x.size(); ++k) x[k] ^= x[k - 1];
  uint64_t mask = x.back() >> 1;
  for (uint32_t shift = 1; shift < order; shift *= 2) mask ^= mask >> shift;
  for (uint64_t& coordinate : x) coordinate ^= mask;
  std::ranges::reverse(x);
  return InterleaveBits(x);
}

absl::Status CheckAddressable(const TensorLayout& layout, ExtentsView shape) {
  RULECOV_RETURN_IF_ERROR(layout.CheckReadable());
  if (layout.is_virtual()) {
    return Refuse(reason::kVirtualLayout, "a composite has no elements of its own");
  }
  if (layout.kind() != TensorLayout::Kind::kDense) {
    return Refuse(
        reason::kLayoutRequiresMultiBuffer,
        absl::StrCat("offsets in the ", layout.name(), " layout depend on its index buffers"));
  }
  RULECOV_RETURN_IF_ERROR(layout.ValidateAgainstShape(shape));
  if (!std::ranges::contains(shape, kUnresolvedExtent)) return absl::OkStatus();
  return Refuse(reason::kLayoutShapeMismatch, "a shape with an unresolved extent has no addresses");
}

layout::Order OrderOf(const TensorLayout& layout) {
  if (const auto* strided = layout.As<layout::Strided>()) return *strided;
  if (layout.As<layout::ColumnMajor>() != nullptr) return layout::ColumnMajor{};
  return layout::RowMajor{};
}

}  // namespace

absl::StatusOr<Addressing> Addressing::Make(const TensorLayout& layout, ExtentsView shape) {
  RULECOV_RETURN_IF_ERROR(CheckAddressable(layout, shape));
  Addressing made;
  made.shape_.assign(shape.begin(), shape.end());
  if (VolumeOf(shape) == 0) return made;
  made.end_ = 1;
  if (const auto* tiled = layout.As<layout::Tiled>()) {
    made.AddTiles(*tiled, shape);
  } else if (const auto* hilbert = layout.As<layout::Hilbert>()) {
    made.curve_ = Curve::kHilbert;
    made.hilbert_order_ = hilbert->order;
    made.end_ = VolumeOf(shape);
  } else if (layout.As<layout::Morton>() != nullptr) {
    // Unequal bits leave holes, so the format's 2^(sum of bits) elements can be too few.
    Extents last(shape.begin(), shape.end());
    for (uint64_t& coordinate : last) --coordinate;
    made.curve_ = Curve::kMorton;
    made.end_ = SaturatingAdd(InterleaveBits(last), 1);
  } else {
    made.AddDigits(OrderOf(layout), shape, Extents(shape.size(), 1));
  }
  if (std::max(made.before_, made.end_) <= INT64_MAX) return made;
  return Refuse(reason::kTensorTooLarge, absl::StrCat("the ", layout.name(), " offsets of shape ",
                                                      ExtentsText(shape), " overflow 63 bits"));
}

void Addressing::AddTiles(const layout::Tiled& tiled, ExtentsView shape) {
  for (const layout::TileLevel& level : tiled.levels) {
    AddDigits(level.outer, shape, level.tile_shape);
    shape = level.tile_shape;
  }
  AddDigits(tiled.inner, shape, Extents(shape.size(), 1));
}

void Addressing::AddDigits(const layout::Order& order, ExtentsView shape, ExtentsView tile_shape) {
  Extents grid(shape.size());
  std::ranges::transform(shape, tile_shape, grid.begin(), DivideRoundingUp);
  for (uint32_t axis = 0; axis < grid.size(); ++axis) {
    if (grid[axis] == 1) continue;
    bool backwards = false;
    uint64_t tiles = 0;
    if (const auto* strided = std::get_if<layout::Strided>(&order)) {
      backwards = strided->strides[axis] < 0;
      tiles = static_cast<uint64_t>(strided->strides[axis]);
      if (backwards) tiles = -tiles;
    } else if (std::holds_alternative<layout::RowMajor>(order)) {
      tiles = VolumeOf(ExtentsView(grid).subspan(axis + 1));
    } else {
      tiles = VolumeOf(ExtentsView(grid).first(axis));
    }
    const uint64_t step = SaturatingMultiply(tiles, VolumeOf(tile_shape));
    uint64_t& bound = backwards ? before_ : end_;
    bound = SaturatingAdd(bound, SaturatingMultiply(step, grid[axis] - 1));
    digits_.push_back(
        {axis, tile_shape[axis], grid[axis], static_cast<int64_t>(backwards ? -step : step)});
  }
}

int64_t Addressing::Offset(ExtentsView index) const {
  RULECOV_REQUIRE(std::ranges::equal(index, shape_, std::less()));
  if (curve_ == Curve::kMorton) return static_cast<int64_t>(InterleaveBits(index));
  if (curve_ == Curve::kHilbert) return static_cast<int64_t>(HilbertOffset(index, hilbert_order_));
  int64_t offset = 0;
  for (const Digit& digit : digits_) {
    offset += static_cast<int64_t>(index[digit.axis] / digit.divisor % digit.extent) * digit.stride;
  }
  return offset;
}

std::optional<int64_t> Addressing::Stride(uint32_t axis) const {
  if (curve_ != Curve::kNone) return std::nullopt;
  int64_t stride = 0;
  for (const Digit& digit : digits_) {
    if (digit.axis != axis) continue;
    if (digit.divisor != 1) return std::nullopt;
    stride = digit.stride;
  }
  return stride;
}

}  // namespace rulecov
