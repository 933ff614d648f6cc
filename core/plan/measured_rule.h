#pragma once

#include <array>
#include <vector>

#include "core/plan/tables/node.h"
#include "core/store/checked_batch.h"

namespace rulecov {

// A rule with its head unbound, restated as a body with no head variables, so that the planner's
// stages serve it unchanged. A head variable that no positive atom binds ranges over its column of
// the head relation.
//   h(X,c) <= b(A,c)  ->  b(A,c), h(X,_), with output X; under object identity X\=A, X\=c, A\=c
class MeasuredRule {
 public:
  MeasuredRule(const CheckedBatch& batch, size_t pattern, bool object_identity);
  MeasuredRule(const MeasuredRule&) = delete;
  MeasuredRule& operator=(const MeasuredRule&) = delete;

  RuleBody body() const { return {atoms_, comparisons_}; }
  const Relation& relation() const { return relation_; }
  // An output variable or a constant.
  Argument head(uint32_t position) const { return head_[position]; }
  VariableMask outputs() const;
  uint32_t functional_position() const { return functional_position_; }
  // Whether the head must equal two different constants.
  bool is_contradictory() const { return is_contradictory_; }

 private:
  Argument Rewritten(Argument argument) const {
    return IsHead(argument) ? head_[argument] : argument;
  }
  void Unify(Argument left, Argument right);
  void AddAtom(const Relation& relation, const Argument* arguments, bool negated);
  void AddObjectIdentity(VariableMask variables);

  const Relation& relation_;
  std::array<Argument, 2> head_;
  uint32_t functional_position_ = 0;
  bool is_contradictory_ = false;
  std::vector<Argument> arguments_;
  std::vector<RuleAtom> atoms_;
  std::vector<Comparison> comparisons_;
};

}  // namespace rulecov
