#include "client/readers/asp_grounder.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/syntax/characters.h"

namespace rulecov::readers::asp {
namespace {

constexpr size_t kMaxSymbols = 100'000;
constexpr size_t kMaxSteps = 5'000'000;

}  // namespace

absl::StatusOr<std::vector<Derivation>> Grounder::Run(const TextFile& file,
                                                      std::span<const Statement* const> rules) {
  // The round that adds nothing derives everything again, in the order of the file.
  do {
    grew_ = false;
    derived_.clear();
    for (const Statement* rule : rules) {
      Join(*rule, 0);
      if (!failure_.empty()) return RefuseLine(file, rule->line, failure_);
    }
  } while (grew_);
  return std::move(derived_);
}

bool Grounder::Spend(size_t steps) {
  steps_ += steps;
  return steps_ > kMaxSteps ? Fail("the declarations take too many steps to derive")
                            : failure_.empty();
}

bool Grounder::Fail(const std::string& cause) {
  if (failure_.empty()) failure_ = cause;
  return false;
}

const Symbol* Grounder::Intern(Symbol symbol) {
  Spend(1 + symbol.arguments.size());
  if (symbols_.size() > kMaxSymbols) Fail("the declarations derive too many facts and terms");
  return &*symbols_.insert(std::move(symbol)).first;
}

const Symbol* Grounder::Bound(std::string_view variable) {
  Spend(bindings_.size());
  for (const auto& [name, value] : bindings_) {
    if (name == variable) return value;
  }
  return nullptr;
}

bool Grounder::IsGround(const Expression& term) {
  if (!Spend(1)) return false;
  if (term.kind == Kind::kVariable) return Bound(term.name) != nullptr;
  return std::ranges::all_of(term.arguments, [&](const auto& part) { return IsGround(part); });
}

Grounder::Symbols Grounder::Evaluate(const Expression& term) {
  if (!Spend(1)) return {};
  if (term.kind == Kind::kVariable) {
    if (const Symbol* value = Bound(term.name)) return {value};
    Fail("the variable " + syntax::Excerpt(term.name) + " has no value; names start in lower case");
    return {};
  }
  Symbols values;
  std::vector<Symbols> choices;
  for (const Expression& part : term.arguments) {
    choices.push_back(Evaluate(part));
    if (term.kind == Kind::kPool) absl::c_copy(choices.back(), std::back_inserter(values));
  }
  if (term.kind == Kind::kPool || std::ranges::any_of(choices, &Symbols::empty)) return values;
  // Counts through every combination, the last argument fastest.
  std::vector<size_t> picks(choices.size());
  for (Symbols arguments(choices.size()); Spend(1);) {
    for (size_t i = 0; i < picks.size(); ++i) arguments[i] = choices[i][picks[i]];
    Apply(term, arguments, values);
    size_t i = picks.size();
    for (; i > 0 && ++picks[i - 1] == choices[i - 1].size(); --i) picks[i - 1] = 0;
    if (i == 0) return values;
  }
  return {};
}

void Grounder::Apply(const Expression& term, const Symbols& arguments, Symbols& values) {
  if (term.kind != Kind::kOperation) {
    values.push_back(Intern({term.kind, term.name, term.number, arguments}));
    return;
  }
  if (arguments[0]->kind != Kind::kInteger || arguments[1]->kind != Kind::kInteger) {
    Fail(syntax::Excerpt(term.name) + " needs integers, and cannot be part of a name");
  }
  int64_t first = arguments[0]->number;
  int64_t last = arguments[1]->number;
  if (term.name != "..") {
    last = term.name == "+" ? first + last : term.name == "-" ? first - last : first * last;
    first = last;
  }
  if (!std::in_range<int32_t>(last)) Fail("this arithmetic goes beyond 32 bits");
  for (; first <= last && Spend(1); ++first) {
    values.push_back(Intern({.kind = Kind::kInteger, .number = static_cast<int32_t>(first)}));
  }
}

bool Grounder::Match(const Expression& term, const Symbol* value) {
  if (!Spend(1)) return false;
  if (term.kind == Kind::kOperation || term.kind == Kind::kPool) {
    return absl::c_linear_search(Evaluate(term), value);
  }
  if (term.kind == Kind::kVariable) {
    if (const Symbol* bound = Bound(term.name)) return bound == value;
    if (term.name != "_") bindings_.emplace_back(term.name, value);
    return true;
  }
  return term.kind == value->kind && term.name == value->name && term.number == value->number &&
         std::ranges::equal(term.arguments, value->arguments,
                            [&](const auto& part, const Symbol* own) { return Match(part, own); });
}

bool Grounder::Compare(std::string_view relation, const Symbol* left, const Symbol* right) {
  if (left == right) return relation == "<=" || relation == ">=";
  if (relation == "!=") return true;
  if (!(left->kind == Kind::kInteger && right->kind == Kind::kInteger) &&
      !(left->IsConstant() && right->IsConstant())) {
    return Fail(syntax::Excerpt(relation) + " compares two integers or two names only");
  }
  return (*left < *right) == relation.starts_with('<');
}

void Grounder::Join(const Statement& rule, size_t position) {
  if (position == rule.body.size()) {
    for (const Symbol* atom : Evaluate(rule.head)) {
      derived_.push_back({&rule, atom});
      if (std::exchange(atom->holds, true)) continue;
      atoms_[{atom->name, atom->arguments.size()}].push_back(atom);
      grew_ = true;
    }
    return;
  }
  const Expression& literal = rule.body[position];
  const auto join_each = [&](const Expression& term, const Symbols& values) {
    const size_t kept = bindings_.size();
    // By index, because a recursive rule appends to what it reads.
    for (size_t i = 0; Spend(1) && i < values.size(); ++i) {
      if (Match(term, values[i])) Join(rule, position + 1);
      bindings_.resize(kept);
    }
  };
  if (literal.kind == Kind::kFunction) {
    join_each(literal, atoms_[{literal.name, literal.arguments.size()}]);
  } else if (literal.name == "=") {
    const size_t known = IsGround(literal.arguments[0]) ? 0 : 1;
    join_each(literal.arguments[1 - known], Evaluate(literal.arguments[known]));
  } else {
    const Symbols rights = Evaluate(literal.arguments[1]);
    for (const Symbol* left : Evaluate(literal.arguments[0])) {
      const auto holds = [&](const Symbol* right) { return Compare(literal.name, left, right); };
      if (Spend(rights.size()) && absl::c_any_of(rights, holds)) Join(rule, position + 1);
    }
  }
}

}  // namespace rulecov::readers::asp
