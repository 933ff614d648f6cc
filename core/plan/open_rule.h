#pragma once

#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/plan/bitmaps/node.h"
#include "core/store/checked_batch.h"

namespace rulecov {

// A rule whose head is bound to no example, restated as a body in which the head's variables are
// outputs. In a measure, one that no positive atom binds ranges over its column of the head's
// relation.
//   h(X,c) <= b(A,c)  ->  b(A,c), h(X,_), with output X; under object identity X\=A, X\=c, A\=c
class OpenRule {
 public:
  OpenRule(const CheckedBatch& batch, size_t rule, bool object_identity);
  OpenRule(const OpenRule&) = delete;
  OpenRule& operator=(const OpenRule&) = delete;

  RuleBody body() const { return {atoms_, comparisons_}; }
  // By position: an output variable or a constant.
  std::span<const Argument> head() const { return head_; }
  VariableMask outputs() const;

 private:
  Argument Rewritten(Argument argument) const {
    return IsHead(argument) ? head_[argument] : argument;
  }
  void Unify(Argument left, Argument right);
  void AddAtom(const Relation& relation, const Argument* arguments, bool negated);
  void AddObjectIdentity(VariableMask variables);
  void AddRanges(const Relation& head, VariableMask bound);

  absl::InlinedVector<Argument, 2> head_;
  std::vector<Argument> arguments_;
  std::vector<RuleAtom> atoms_;
  std::vector<Comparison> comparisons_;
};

}  // namespace rulecov
