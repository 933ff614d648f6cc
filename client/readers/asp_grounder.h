#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "client/readers/asp_parser.h"

namespace rulecov::readers::asp {

// A ground term. Each is stored once, so equal terms have equal addresses.
struct Symbol {
  Kind kind = Kind::kFunction;
  std::string_view name;
  int32_t number = 0;
  std::vector<const Symbol*> arguments;
  mutable bool holds = false;  // As an atom. No part of its identity.

  bool IsConstant() const { return kind == Kind::kFunction && !name.empty() && arguments.empty(); }
  bool operator<(const Symbol& other) const {
    return std::tie(kind, number, name, arguments) <
           std::tie(other.kind, other.number, other.name, other.arguments);
  }
};

struct Derivation {
  const Statement* statement;
  const Symbol* atom;  // Lives as long as the grounder.
};

// Derives what positive rules imply, within bounds on memory and work.
class Grounder {
 public:
  // The rules have no obstacles. Lists atoms in the rules' order, once for each way they follow.
  absl::StatusOr<std::vector<Derivation>> Run(const TextFile& file,
                                              std::span<const Statement* const> rules);

 private:
  using Symbols = std::vector<const Symbol*>;

  // Once `failure_` is set, Spend returns false and everything unwinds.
  bool Spend(size_t steps);
  bool Fail(const std::string& cause);

  const Symbol* Intern(Symbol symbol);
  const Symbol* Bound(std::string_view variable);
  bool IsGround(const Expression& term);
  Symbols Evaluate(const Expression& term);  // Pools and intervals have several values.
  void Apply(const Expression& term, const Symbols& arguments, Symbols& values);
  bool Match(const Expression& term, const Symbol* value);
  bool Compare(std::string_view relation, const Symbol* left, const Symbol* right);
  void Join(const Statement& rule, size_t position);

  std::set<Symbol> symbols_;
  std::map<std::pair<std::string_view, size_t>, Symbols> atoms_;
  std::vector<std::pair<std::string_view, const Symbol*>> bindings_;
  std::vector<Derivation> derived_;
  bool grew_ = false;
  size_t steps_ = 0;
  std::string failure_;
};

}  // namespace rulecov::readers::asp
