#pragma once

#include <array>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/plan/body.h"

namespace rulecov {

// A second way to solve a walk's factors: 64 lanes at once, breadth first. Once the given variables
// are fixed, most cycles open into trees. A tree needs no backtracking: each leaf in turn passes
// its values, with the lanes that reach them, on to its neighbour. So paths meet in the middle, and
// lanes share what they have in common.
//   e(V0,A), e(A,B), e(B,V1)  ->  V0 - A - B - V1
// Factors that fit no tree are left out, and the walk then has only the remaining lanes to try.
struct Sweep {
  // A join variable, or one occurrence of a given variable. Every leaf is one of the latter, or the
  // root.
  struct Vertex {
    const ValueId* by_lane = nullptr;  // If a given variable is not the lane itself, its values.
    SetView set;                       // Absent when it has no words.
    bool is_given = false;
    uint64_t links = 0;
    // The vertices that it must not equal: given ones or, for the root, any.
    uint64_t differs_from = 0;
  };

  // Two columns of a relation. Entry i of each array serves a pass from end i to the other.
  struct Link {
    std::array<uint8_t, 2> ends;
    std::array<IndexView, 2> indexes;
    std::array<const ValueId*, 2> targets;
  };

  // Each link is a body atom, and has two ends.
  static constexpr uint32_t kMaxVertices = 2 * kMaxBodyAtoms;

  // `factors` are connected by join variables. The sweep has no links if none is of use.
  // `listed` holds the one join variable whose values are wanted, if any.
  static Sweep Of(std::span<const Factor> factors, VariableMask given, uint32_t lane_variable,
                  const Body& body, VariableMask listed = 0);

  absl::InlinedVector<Vertex, 16> vertices;
  absl::InlinedVector<Link, 16> links;
  uint32_t root = kMaxVertices;  // The listed variable's vertex, which passes nothing on.
  bool is_exact = true;          // Whether no factor was left out.
  bool is_forced = false;        // Whether to use it even where walking is quicker.
  // If lanes are examples, all of them, with those that start from the same value together.
  std::span<const uint32_t> lane_order;
};

}  // namespace rulecov
