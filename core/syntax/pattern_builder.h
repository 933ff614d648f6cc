#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/rule/pattern.h"
#include "core/syntax/parser.h"
#include "core/syntax/rule_text.h"

namespace rulecov::syntax {

// Turns a parser's clauses into patterns. Variables are numbered in order of first appearance.
class PatternBuilder {
 public:
  PatternBuilder(const Parser& parser, RuleDialect dialect) : parser_(parser), dialect_(dialect) {}

  // Takes a rule, or a query with or without its `?-`.
  absl::StatusOr<Pattern> Build(const Node& clause);

 private:
  absl::Status AddGoal(const Node& goal, bool negated);
  absl::Status AddComparison(const Node& goal, bool equal);
  absl::Status ReadAtom(const Node& node, Atom& atom);
  absl::StatusOr<Term> ReadArgument(const Node& node);

  // Follows the equalities that bind a variable.
  Term Resolve(const Term& term);
  void SubstituteEqualities();

  const Parser& parser_;
  RuleDialect dialect_;
  Pattern pattern_;
  absl::flat_hash_map<std::string_view, uint32_t> variable_ids_;
  std::vector<Term> equal_to_;  // By variable; itself if no equality binds it.
  bool has_equality_ = false;
  std::string scratch_;
};

}  // namespace rulecov::syntax
