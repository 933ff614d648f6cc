#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/layout.h"

namespace rulecov {

// The offsets of a dense layout for one shape. Make proves that none of them overflows, and finds
// the range that they lie in, so one comparison with a buffer's size covers every address.
class Addressing {
 public:
  static absl::StatusOr<Addressing> Make(const TensorLayout& layout, ExtentsView shape);

  int64_t Offset(ExtentsView index) const;

  // The distance between neighbours along `axis`, where it is constant.
  std::optional<int64_t> Stride(uint32_t axis) const;

  // Offsets lie in [-before(), end()), the padding of edge tiles included. Both are 0 if the
  // shape is empty.
  uint64_t before() const { return before_; }
  uint64_t end() const { return end_; }

 private:
  // Adds `index[axis] / divisor % extent * stride` to an offset. Every layout but the two curves
  // is a sum of such digits.
  struct Digit {
    uint32_t axis;
    uint64_t divisor;
    uint64_t extent;
    int64_t stride;
  };
  enum class Curve { kNone, kMorton, kHilbert };

  void AddTiles(const layout::Tiled& tiled, ExtentsView shape);
  void AddDigits(const layout::Order& order, ExtentsView shape, ExtentsView tile_shape);

  Extents shape_;
  std::vector<Digit> digits_;
  Curve curve_ = Curve::kNone;
  uint32_t hilbert_order_ = 0;
  uint64_t before_ = 0;
  uint64_t end_ = 0;
};

}  // namespace rulecov
