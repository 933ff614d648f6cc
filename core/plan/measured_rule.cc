#include "core/plan/measured_rule.h"

#include <set>

namespace rulecov {
namespace {

// The join variables that no pattern can use.
constexpr Argument kFirstOutput = kFirstJoin + kMaxJoinVariables;
constexpr Argument kFirstFiller = kFirstOutput + 2;

VariableMask MaskIfVariable(Argument argument) {
  return IsConstant(argument) ? 0 : MaskOf(argument);
}

}  // namespace

MeasuredRule::MeasuredRule(const CheckedBatch& batch, size_t pattern, bool object_identity)
    : relation_(batch.head(pattern)), head_{kFirstOutput, kFirstOutput + 1} {
  for (const Comparison& comparison : batch.comparisons(pattern)) {
    if (comparison.equal) Unify(Rewritten(comparison.left), Rewritten(comparison.right));
  }
  for (const Comparison& comparison : batch.comparisons(pattern)) {
    if (comparison.equal) continue;
    comparisons_.push_back({Rewritten(comparison.left), Rewritten(comparison.right), false});
  }
  // The atoms point into this list, so it must never move.
  arguments_.reserve((batch.atom_count(pattern) + 2) * kMaxAtomArity);
  VariableMask bound = 0;
  for (uint32_t position = 0; position < batch.atom_count(pattern); ++position) {
    const RuleAtom atom = batch.atom(pattern, position);
    AddAtom(*atom.relation, atom.arguments, atom.negated);
    for (uint32_t i = 0; i < atom.relation->arity() && !atom.negated; ++i) {
      bound |= MaskIfVariable(atoms_.back().arguments[i]);
    }
  }
  if (object_identity) AddObjectIdentity(bound | outputs());

  for (uint32_t position = 0; position < 2; ++position) {
    if ((MaskIfVariable(head_[position]) & ~bound) == 0) continue;
    std::array<Argument, 2> range{kFirstFiller + position, kFirstFiller + position};
    range[position] = head_[position];
    AddAtom(relation_, range.data(), false);
    bound |= MaskOf(head_[position]);
  }
  const bool by_object = IsConstant(head_[0]) != IsConstant(head_[1])
                             ? IsConstant(head_[0])
                             : relation_.stats(0).distinct < relation_.stats(1).distinct;
  functional_position_ = by_object ? 1 : 0;
}

VariableMask MeasuredRule::outputs() const {
  return MaskIfVariable(head_[0]) | MaskIfVariable(head_[1]);
}

void MeasuredRule::Unify(Argument left, Argument right) {
  if (IsConstant(left)) std::swap(left, right);
  if (IsConstant(left)) {
    is_contradictory_ |= left != right;
  } else {
    std::ranges::replace(head_, left, right);
  }
}

void MeasuredRule::AddAtom(const Relation& relation, const Argument* arguments, bool negated) {
  atoms_.push_back({&relation, arguments_.data() + arguments_.size(), negated});
  for (uint32_t i = 0; i < relation.arity(); ++i) arguments_.push_back(Rewritten(arguments[i]));
}

void MeasuredRule::AddObjectIdentity(VariableMask variables) {
  std::set<Argument> others(arguments_.begin(), arguments_.end());
  others.insert(head_.begin(), head_.end());
  for (const Comparison& comparison : comparisons_)
    others.insert({comparison.left, comparison.right});
  std::erase_if(others, std::not_fn(IsConstant));
  for (const uint32_t variable : BitsOf(variables)) {
    for (const Argument other : others) comparisons_.push_back({variable, other, false});
    others.insert(variable);
  }
}

}  // namespace rulecov
