#pragma once

#include <optional>

#include "core/plan/body.h"
#include "core/plan/factor_key.h"

namespace rulecov {

// Removes join variables from a body one at a time, replacing the factors that use each with one
// bitmap. Leaves fold inward first, which alone solves a tree; cycles then shrink where the bitmap
// is smallest. What the allowance declines stays open for the walk.
//   has(V0,A), long(A), holds(A,B), round(B)  ->  has(V0,A), set(A)  ->  set(V0)
class Eliminator {
 public:
  explicit Eliminator(Workbench& bench) : bench_(bench), body_(bench.body) {}

  Outcome Run();
  // The same, but it leaves cycles alone.
  Outcome FoldLeaves();

  // Whether Run stopped halfway through a cycle. A walk cannot list the values of a sparse bitmap
  // as it can those of a relation, so it does better with the factors that FoldLeaves leaves.
  bool LeftSparseBitmaps() const;

  // The values of `variable` for which a listable factor holds along with the sets of its other
  // variables, or null if declined. Of a head variable, only the examples' values are decided.
  const Node* Fold(const Factor& factor, uint32_t variable);

 private:
  // Nothing, if the allowance declined the bitmap.
  using Move = std::optional<Outcome>;

  Outcome Reduce(bool cycles_too);
  Move FoldLeaf(uint32_t index, VariableMask shared);
  Move MergeParallel();
  uint32_t CheapestVariable(VariableMask candidates) const;
  Move Eliminate(uint32_t variable, VariableMask shared);
  const Node* Make(std::span<const Factor> factors, VariableMask eliminated, const Shape& kept,
                   const Node* wanted, size_t name);
  Outcome SolveHeadFactors();

  Workbench& bench_;
  Body& body_;
  FactorList bucket_;
  FactorKey key_;
  // How often the bitmap for a variable of a cycle was at hand, and how often not.
  double bitmaps_reused_ = 0;
  double bitmaps_wanted_ = 0;
};

}  // namespace rulecov
