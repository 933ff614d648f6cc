#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/rule/pattern.h"

namespace rulecov {

// Where a rule came from.
struct RuleOrigin {
  uint64_t line = 0;  // Of its first character, counted from 1.
  std::string text;   // As written, without comments, tabs or line breaks.
};

// Rules in the order written, as parallel arrays.
struct RuleList {
  std::vector<Pattern> patterns;
  std::vector<RuleOrigin> origins;
};

enum class RuleDialect : uint8_t {
  // Constants are Prolog values, and a rule needs a body.
  kProlog,
  // Every constant is the symbol of its text, as the cells of a triple file are: 007 and '007' are
  // both "007". A body may be `true`.
  kGraph,
};

// Reads Prolog rules, each ended by a full stop. A query, `p(X), \+ q(X).` or `?- p(X).`, becomes a
// pattern whose head has an empty name and no terms. Errors read "`file`:line: cause".
absl::StatusOr<RuleList> ParseRules(std::string_view text, std::string_view file,
                                    RuleDialect dialect = RuleDialect::kProlog);

// The same, handing over each rule as it is read. It stops at the first error of `take`.
absl::Status ForEachRule(std::string_view text, std::string_view file, RuleDialect dialect,
                         absl::FunctionRef<absl::Status(Pattern, RuleOrigin)> take);

// Reads exactly one rule or query; the full stop is optional, and a lone atom is a query. An error
// is a refusal with no place, so that the caller can add the pattern's.
absl::StatusOr<Pattern> ParseRule(std::string_view text,
                                  RuleDialect dialect = RuleDialect::kProlog);

}  // namespace rulecov
