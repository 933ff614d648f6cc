#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/readers/text_file.h"
#include "core/rule/pattern.h"
#include "core/syntax/rule_text.h"

namespace rulecov::readers {

// Reads "h(X,Y) <= b(X,A), c(A,Y)", as AnyBURL writes it, or with AMIE's variables ?a and ?b.
std::optional<Pattern> ParseAnyBurlRule(std::string_view text);

// Reads "?a  b  ?e  ?e  c  ?b   => ?a  h  ?b".
std::optional<Pattern> ParseAmieRule(std::string_view text);

// Reads a file of either kind, or of Prolog rules.
absl::StatusOr<RuleList> ParseGraphRules(const TextFile& file);

}  // namespace rulecov::readers
