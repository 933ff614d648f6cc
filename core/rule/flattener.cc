#include "core/rule/flattener.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "core/rule/reasons.h"
#include "core/rule/shape.h"

namespace rulecov {

absl::Status Flattener::Add(const Pattern& pattern) {
  const auto index = static_cast<uint32_t>(flat_.size());
  // The shape is checked before and after, so that the work between is bounded. Only then is it
  // known whether the head adds comparisons to an empty body.
  PatternShape shape{pattern.head.terms.size(), pattern.body.size(), 0,
                     std::max<size_t>(pattern.inequalities.size(), 1)};
  RULECOV_RETURN_IF_ERROR(CheckShape(shape, index));
  head_ = &pattern.head.terms;
  joins_.clear();
  const size_t earlier_comparisons = flat_.comparison_kinds.size();
  flat_.body_offsets.push_back(flat_.atom_slots.size());

  for (uint32_t position = 0; position < pattern.body.size(); ++position) {
    RULECOV_RETURN_IF_ERROR(CheckAtomArity(pattern.body[position].terms.size(), index, position));
    AddAtom(pattern.body[position]);
  }
  AddHeadEqualities();
  for (const Inequality& inequality : pattern.inequalities) {
    StartComparison(FlatBatch::kNotEqual);
    AddTerm(inequality.left);
    AddTerm(inequality.right);
  }

  shape.join_variables = joins_.size();
  shape.comparisons = flat_.comparison_kinds.size() - earlier_comparisons;
  RULECOV_RETURN_IF_ERROR(CheckShape(shape, index));
  const auto [head, added] = head_slots_.try_emplace(pattern.head.relation, head_slots_.size());
  if (added) flat_.head_names.push_back(pattern.head.relation);
  flat_.head_slots.push_back(head->second);
  flat_.head_arities.push_back(shape.head_arity);
  flat_.join_counts.push_back(shape.join_variables);
  flat_.body_lengths.push_back(shape.atoms);
  return absl::OkStatus();
}

absl::StatusOr<FlatBatch> Flattener::Finish() && {
  if (flat_.size() == 0) return Refuse(reason::kEmptyBatch, "the batch has no patterns");
  return std::move(flat_);
}

void Flattener::AddAtom(const Atom& atom) {
  const auto arity = static_cast<uint32_t>(atom.terms.size());
  auto slot = slots_.find({atom.relation, arity});
  if (slot == slots_.end()) {
    slot = slots_.try_emplace({names_.emplace_back(atom.relation), arity}, slots_.size()).first;
    flat_.relations.push_back({atom.relation, arity});
  }
  if (atom.negated) flat_.negated_atoms.push_back(flat_.atom_slots.size());
  flat_.atom_slots.push_back(slot->second);
  flat_.atom_arities.push_back(arity);
  flat_.binding_offsets.push_back(flat_.binding_codes.size());
  for (const Term& term : atom.terms) AddTerm(term);
}

void Flattener::AddHeadEqualities() {
  for (size_t position = 0; position < head_->size(); ++position) {
    const Term& term = (*head_)[position];
    if (std::holds_alternative<Variable>(term) && HeadPosition(term) == position) continue;
    StartComparison(FlatBatch::kEqual);
    AddBinding(Binding::Kind::kHead, position);
    AddTerm(term);
  }
}

void Flattener::StartComparison(uint32_t kind) {
  flat_.comparison_patterns.push_back(flat_.size());
  flat_.comparison_kinds.push_back(kind);
  flat_.comparison_offsets.push_back(flat_.binding_codes.size());
}

void Flattener::AddTerm(const Term& term) {
  if (const auto* value = std::get_if<Value>(&term)) {
    const ValueId slot = constants_.Intern(ViewOf(*value));
    if (slot == flat_.constants.size()) flat_.constants.push_back(*value);
    flat_.constant_positions.push_back(flat_.binding_codes.size());
    flat_.constant_slots.push_back(slot);
    flat_.binding_codes.push_back(0);
  } else if (const size_t position = HeadPosition(term); position < head_->size()) {
    AddBinding(Binding::Kind::kHead, position);
  } else {
    const size_t join = std::ranges::find(joins_, std::get<Variable>(term)) - joins_.begin();
    if (join == joins_.size()) joins_.push_back(std::get<Variable>(term));
    AddBinding(Binding::Kind::kJoin, join);
  }
}

void Flattener::AddBinding(Binding::Kind kind, size_t index) {
  flat_.binding_codes.push_back(EncodeBinding({kind, static_cast<uint8_t>(index)}));
}

size_t Flattener::HeadPosition(const Term& term) const {
  return std::ranges::find(*head_, term) - head_->begin();
}

absl::StatusOr<FlatBatch> Flatten(std::span<const Pattern> patterns) {
  Flattener flattener;
  for (const Pattern& pattern : patterns) RULECOV_RETURN_IF_ERROR(flattener.Add(pattern));
  return std::move(flattener).Finish();
}

}  // namespace rulecov
