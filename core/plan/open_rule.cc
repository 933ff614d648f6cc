#include "core/plan/open_rule.h"

#include <array>
#include <numeric>
#include <set>

namespace rulecov {
namespace {

// A measure's outputs come just before the two variables that stand beside them in their ranges.
constexpr uint32_t kVariablesOfAMeasure = 4;
constexpr Argument kFirstFiller = kExampleVariable - 2;

VariableMask MaskIfVariable(Argument argument) {
  return IsConstant(argument) ? 0 : MaskOf(argument);
}

}  // namespace

OpenRule::OpenRule(const CheckedBatch& batch, size_t rule, bool object_identity)
    : head_(batch.head_arity(rule)) {
  // The last join variables, which the batch's check has kept free.
  std::ranges::iota(head_,
                    kExampleVariable - std::max(batch.head_arity(rule), kVariablesOfAMeasure));
  for (const Comparison& comparison : batch.comparisons(rule)) {
    if (comparison.equal) Unify(Rewritten(comparison.left), Rewritten(comparison.right));
  }
  for (const Comparison& comparison : batch.comparisons(rule)) {
    if (comparison.equal) continue;
    comparisons_.push_back({Rewritten(comparison.left), Rewritten(comparison.right), false});
  }
  // The atoms point into this list, so it must never move.
  arguments_.reserve((batch.atom_count(rule) + 2) * kMaxAtomArity);
  VariableMask bound = 0;
  for (uint32_t position = 0; position < batch.atom_count(rule); ++position) {
    const RuleAtom atom = batch.atom(rule, position);
    AddAtom(*atom.relation, atom.arguments, atom.negated);
    for (uint32_t i = 0; i < atom.relation->arity() && !atom.negated; ++i) {
      bound |= MaskIfVariable(atoms_.back().arguments[i]);
    }
  }
  if (object_identity) AddObjectIdentity(bound | outputs());
  if (batch.purpose() == CheckedBatch::Purpose::kMeasures) AddRanges(batch.head(rule), bound);
}

void OpenRule::AddRanges(const Relation& head, VariableMask bound) {
  for (uint32_t position = 0; position < 2; ++position) {
    if ((MaskIfVariable(head_[position]) & ~bound) == 0) continue;
    std::array<Argument, 2> range{kFirstFiller + position, kFirstFiller + position};
    range[position] = head_[position];
    AddAtom(head, range.data(), false);
    bound |= MaskOf(head_[position]);
  }
}

VariableMask OpenRule::outputs() const {
  VariableMask outputs = 0;
  for (const Argument argument : head_) outputs |= MaskIfVariable(argument);
  return outputs;
}

void OpenRule::Unify(Argument left, Argument right) {
  if (IsConstant(left)) std::swap(left, right);
  if (IsConstant(left)) {
    comparisons_.push_back({left, right, /*equal=*/true});
  } else {
    std::ranges::replace(head_, left, right);
  }
}

void OpenRule::AddAtom(const Relation& relation, const Argument* arguments, bool negated) {
  atoms_.push_back({&relation, arguments_.data() + arguments_.size(), negated});
  for (uint32_t i = 0; i < relation.arity(); ++i) arguments_.push_back(Rewritten(arguments[i]));
}

void OpenRule::AddObjectIdentity(VariableMask variables) {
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
