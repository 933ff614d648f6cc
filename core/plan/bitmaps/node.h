#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "core/base/require.h"
#include "core/steps/bitmap_view.h"
#include "core/store/relation.h"
#include "core/store/rule.h"

namespace rulecov {

// A set of tuples that plans are made of. Equal nodes are one object, so an id is a cache key.
struct Node {
  enum class Kind : uint8_t {
    kBitmap,
    kRows,      // A relation, stored or selected from a stored one.
    kSame,      // The pairs of equal values.
    kConstant,  // One value.
  };

  uint32_t id = 0;
  Kind kind = Kind::kBitmap;
  uint8_t arity = 0;
  bool negated = false;        // Stands for all other tuples. Never true of a bitmap.
  bool over_examples = false;  // A bitmap with keys whose lanes, its last dimension, are examples.
  bool size_is_exact = true;   // False of a bitmap whose step is still queued.
  bool is_sparse = false;      // A relation whose bitmap would be large and nearly all zeros.
  uint32_t wave = 0;
  ValueId constant = 0;
  float size = 0;     // Tuples, before negation. 0 only if it is known to be empty.
  uint32_t walk = 0;  // The serial of the queued walk that fills the bitmap, or 0.
  const Relation* relation = nullptr;
  // The stored relation that the rows come from, and its column for each dimension, in 4 bits.
  const Node* origin = nullptr;
  uint64_t origin_columns = 0xFEDCBA9876543210;
  BitmapView bitmap;
  // The same tuples as a bitmap with dimension i as its lanes, once made.
  mutable std::array<const Node*, kMaxDimensions> with_lanes{};

  bool is_bitmap() const { return kind == Kind::kBitmap; }
  bool is_rows() const { return kind == Kind::kRows && !negated; }
  // Bitmaps and relations can supply values; other nodes can only test them.
  bool is_listable() const { return is_bitmap() || is_rows(); }
  bool is_inequality() const { return kind == Kind::kSame && negated; }
  bool empty() const { return size == 0; }

  uint32_t OriginColumn(uint32_t dimension) const { return origin_columns >> 4 * dimension & 0xF; }

  Window window(uint32_t dimension) const {
    RULECOV_REQUIRE(is_bitmap() || kind == Kind::kRows);
    return is_bitmap() ? bitmap.windows[dimension] : relation->stats(dimension).window;
  }
  float distinct(uint32_t dimension) const {
    RULECOV_REQUIRE(is_bitmap() || kind == Kind::kRows);
    return is_bitmap() ? std::min<float>(size, bitmap.windows[dimension].size)
                       : relation->stats(dimension).distinct;
  }
  double cells() const {
    double count = 1;
    for (uint32_t i = 0; i < arity; ++i) count *= window(i).size;
    return count;
  }
  double density() const { return std::min(1.0, size / cells()); }
};

using VariableMask = uint64_t;

constexpr VariableMask MaskOf(uint32_t variable) { return VariableMask{1} << variable; }
constexpr bool HasSeveral(VariableMask mask) { return (mask & (mask - 1)) != 0; }

// The variables of some factors, and those that stand in more than one.
struct VariableUse {
  constexpr void Add(VariableMask mask) {
    repeated |= used & mask;
    used |= mask;
  }

  VariableMask used = 0;
  VariableMask repeated = 0;
};

inline constexpr VariableMask kHeadVariables = MaskOf(kFirstJoin) - 1;
inline constexpr VariableMask kJoinVariables = MaskOf(kExampleVariable) - MaskOf(kFirstJoin);

// Whether the examples' lanes are a way to hold a bitmap over these variables. With one head
// variable, its own lanes are never wider, and serve every example set.
constexpr bool DependsOnExamples(VariableMask mask) {
  return HasSeveral(mask & kHeadVariables) || (mask & MaskOf(kExampleVariable)) != 0;
}

// Lets a range-for visit the positions of a mask's bits in ascending order.
class BitsOf {
 public:
  explicit BitsOf(uint64_t mask) : mask_(mask) {}

  BitsOf begin() const { return *this; }
  static BitsOf end() { return BitsOf(0); }
  uint32_t operator*() const { return std::countr_zero(mask_); }
  void operator++() { mask_ &= mask_ - 1; }
  friend bool operator==(BitsOf, BitsOf) = default;

 private:
  uint64_t mask_;
};

// Distinct variables in some order.
struct Variables {
  VariableMask mask = 0;
  std::array<uint8_t, kMaxAtomArity> list{};

  uint32_t DimensionOf(uint32_t variable) const {
    RULECOV_REQUIRE(Has(variable));
    uint32_t dimension = 0;
    while (list[dimension] != variable) ++dimension;
    return dimension;
  }
  bool Has(uint32_t variable) const { return (mask & MaskOf(variable)) != 0; }
};

// A node applied to distinct variables, one per dimension. A body is the AND of its factors.
struct Factor : Variables {
  const Node* node = nullptr;

  static Factor Unary(const Node* node, uint32_t variable) {
    return {{MaskOf(variable), {static_cast<uint8_t>(variable)}}, node};
  }

  std::span<const uint8_t> arguments() const { return {list.data(), node->arity}; }
};

// The variables of a bitmap that is yet to be made.
struct Shape : Variables {
  uint32_t arity = 0;

  void Add(uint32_t variable) {
    mask |= MaskOf(variable);
    list[arity++] = static_cast<uint8_t>(variable);
  }
  std::span<const uint8_t> arguments() const { return {list.data(), arity}; }
  Factor Of(const Node* node) const { return {*this, node}; }

  // The join variables among `variables`, then the example.
  static Shape OverExamples(std::span<const uint8_t> variables) {
    Shape lifted;
    for (const uint8_t variable : variables) {
      if ((MaskOf(variable) & kJoinVariables) != 0) lifted.Add(variable);
    }
    lifted.Add(kExampleVariable);
    return lifted;
  }
};

}  // namespace rulecov
