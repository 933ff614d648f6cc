#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/readers/graph_rules.h"
#include "client/readers/text_file.h"

namespace rulecov::readers {

inline constexpr std::string_view kSelfWord = "me_myself_i";

struct MinedRule {
  Pattern pattern;
  SelfSides self_sides;
};

bool IsAnyBurlVariable(std::string_view word);

// Reads "h(X,Y) <= b(X,A), c(A,Y)", as AnyBURL writes it, or with AMIE's variables ?a and ?b.
std::optional<MinedRule> ParseAnyBurlRule(std::string_view text);

// Reads "?a  b  ?e  ?e  c  ?b   => ?a  h  ?b".
std::optional<MinedRule> ParseAmieRule(std::string_view text);

// Reads a file of either kind, or of Prolog rules.
absl::StatusOr<GraphRules> ParseGraphRules(const TextFile& file);

}  // namespace rulecov::readers
