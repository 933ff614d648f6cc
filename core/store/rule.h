#pragma once

#include <cstdint>
#include <span>

#include "core/base/bounds.h"

namespace rulecov {

class Relation;

// An argument of a checked rule: a head position, then the join variables, then constants.
using Argument = uint32_t;

inline constexpr Argument kFirstJoin = kMaxHeadArity;
// A measure turns each of its two head variables into a join variable, and may need one more to
// give it its range.
inline constexpr uint32_t kMaxPlanJoinVariables = kMaxJoinVariables + 4;
// Two variables that only plans use: an example's number, and one whose only value is 0.
inline constexpr Argument kExampleVariable = kFirstJoin + kMaxPlanJoinVariables;
inline constexpr Argument kUnitVariable = kExampleVariable + 1;
inline constexpr uint32_t kVariableCount = kUnitVariable + 1;
inline constexpr Argument kFirstConstant = 64;
static_assert(kVariableCount <= kFirstConstant, "variables must fit a 64-bit mask");

RULECOV_HOST_DEVICE constexpr bool IsHead(Argument argument) { return argument < kFirstJoin; }
RULECOV_HOST_DEVICE constexpr bool IsConstant(Argument argument) {
  return argument >= kFirstConstant;
}
RULECOV_HOST_DEVICE constexpr Argument ConstantArgument(ValueId id) { return id + kFirstConstant; }
RULECOV_HOST_DEVICE constexpr ValueId ConstantOf(Argument argument) {
  return argument - kFirstConstant;
}

struct RuleAtom {
  const Relation* relation;
  const Argument* arguments;  // As many as the relation's arity.
  bool negated;
};

struct Comparison {
  Argument left;
  Argument right;
  bool equal;
};

struct RuleBody {
  std::span<const RuleAtom> atoms;
  std::span<const Comparison> comparisons;
};

}  // namespace rulecov
