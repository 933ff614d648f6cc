#include "core/syntax/pattern_builder.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/syntax/builtins.h"
#include "core/syntax/spelling.h"

namespace rulecov::syntax {
namespace {

// Substitution copies a constant to each use of its variable.
constexpr size_t kMaxSubstitutedBytes = 256;

bool IsLongConstant(const Term& term) {
  const auto* symbol = std::get_if<std::string>(std::get_if<Value>(&term));
  return symbol != nullptr && symbol->size() > kMaxSubstitutedBytes;
}

}  // namespace

absl::StatusOr<Pattern> PatternBuilder::Build(const Node& clause) {
  pattern_ = {};
  variable_ids_.clear();
  equal_to_.clear();
  has_equality_ = false;
  const Node* body = &clause;
  if (clause.Is(":-", 2) || clause.Is("?-", 1)) body = &parser_.Children(clause).back();
  if (clause.Is(":-", 2)) {
    RULECOV_RETURN_IF_ERROR(ReadAtom(parser_.Children(clause).front(), pattern_.head));
  }
  pattern_.body.reserve(body->height);
  RULECOV_RETURN_IF_ERROR(AddGoal(*body, /*negated=*/false));
  if (pattern_.body.empty() && dialect_ == RuleDialect::kProlog) {
    return parser_.Unsupported(clause, "needs at least one relation in its body");
  }
  if (has_equality_) SubstituteEqualities();
  return std::move(pattern_);
}

absl::Status PatternBuilder::AddGoal(const Node& goal, bool negated) {
  const std::span<const Node> parts = parser_.Children(goal);
  if (goal.Is("=", 2)) return AddComparison(goal, /*equal=*/!negated);
  if (negated && goal.Is("==", 2)) return AddComparison(goal, /*equal=*/false);
  const bool conjunction = goal.Is(",", 2);
  const bool negation = goal.Is("\\+", 1) || goal.Is("not", 1);
  const bool inequality = goal.Is("\\=", 2) || goal.Is("\\==", 2) || goal.Is("dif", 2);
  if (!conjunction && !negation && !inequality && !goal.Is("true", 0)) {
    Atom& atom = pattern_.body.emplace_back();
    atom.negated = negated;
    return ReadAtom(goal, atom);
  }
  if (negated) return parser_.Unsupported(goal, "cannot be negated; only a single relation can");
  if (inequality) return AddComparison(goal, /*equal=*/false);
  for (const Node& part : parts) RULECOV_RETURN_IF_ERROR(AddGoal(part, negation));
  return absl::OkStatus();
}

absl::Status PatternBuilder::AddComparison(const Node& goal, bool equal) {
  RULECOV_ASSIGN_OR_RETURN(Term left, ReadArgument(parser_.Children(goal).front()));
  RULECOV_ASSIGN_OR_RETURN(Term right, ReadArgument(parser_.Children(goal).back()));
  if (!equal) {
    pattern_.inequalities.push_back({std::move(left), std::move(right)});
    return absl::OkStatus();
  }
  if (IsLongConstant(left) || IsLongConstant(right)) {
    return parser_.Unsupported(goal, "has too long a constant for =; write it where it is used");
  }
  has_equality_ = true;
  left = Resolve(left);
  right = Resolve(right);
  if (const auto* variable = std::get_if<Variable>(&right)) {
    equal_to_[variable->id] = left;
  } else if (const auto* other = std::get_if<Variable>(&left)) {
    equal_to_[other->id] = right;
  } else if (left != right) {
    pattern_.inequalities.push_back({left, left});  // Can never hold, like the equality.
  }
  return absl::OkStatus();
}

absl::Status PatternBuilder::ReadAtom(const Node& node, Atom& atom) {
  if (const auto reserved = ReservedAs(node)) {
    return parser_.Unsupported(
        node, "is " + std::string(*reserved) + "; a rule may hold only relations, \\+, = and \\=");
  }
  atom.relation = node.name();
  atom.terms.reserve(node.arity);
  for (const Node& argument : parser_.Children(node)) {
    RULECOV_ASSIGN_OR_RETURN(Term term, ReadArgument(argument));
    atom.terms.push_back(std::move(term));
  }
  return absl::OkStatus();
}

absl::StatusOr<Term> PatternBuilder::ReadArgument(const Node& node) {
  if (node.kind == NodeKind::kVariable) {
    Variable variable{static_cast<uint32_t>(equal_to_.size())};
    if (node.name() != "_") {
      variable.id = variable_ids_.try_emplace(node.name(), variable.id).first->second;
    }
    if (variable.id == equal_to_.size()) equal_to_.emplace_back(variable);
    return Term(variable);
  }
  const std::optional<ValueView> value = GroundValue(parser_, node, scratch_);
  if (!value) {
    return parser_.Unsupported(node, "holds a variable; an argument is a variable or ground");
  }
  if (dialect_ == RuleDialect::kProlog) return Term(CopyOf(*value));
  const bool decoded = node.kind == NodeKind::kAtom || node.kind == NodeKind::kString;
  return Term(Value(std::string(decoded ? node.name() : parser_.Source(node))));
}

Term PatternBuilder::Resolve(const Term& term) {
  const auto* variable = std::get_if<Variable>(&term);
  if (variable == nullptr) return term;
  for (uint32_t id = variable->id;;) {
    auto* parent = std::get_if<Variable>(&equal_to_[id]);
    if (parent == nullptr || parent->id == id) return equal_to_[id];
    // Halving the path keeps long chains of equalities cheap.
    if (const auto* above = std::get_if<Variable>(&equal_to_[parent->id])) *parent = *above;
    id = parent->id;
  }
}

void PatternBuilder::SubstituteEqualities() {
  for (Term& term : pattern_.head.terms) term = Resolve(term);
  for (Atom& atom : pattern_.body) {
    for (Term& term : atom.terms) term = Resolve(term);
  }
  for (auto& [left, right] : pattern_.inequalities) {
    left = Resolve(left);
    right = Resolve(right);
  }
}

}  // namespace rulecov::syntax
