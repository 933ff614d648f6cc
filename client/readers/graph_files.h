#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "core/syntax/rule_text.h"

// Reads knowledge graphs and the rules mined from them. Every entity is a symbol, digits or not.
// Errors read "file:line: cause".
namespace rulecov {

// Adds each "subject<TAB>relation<TAB>object" line to the binary relation of that name.
absl::Status ReadTriples(const std::filesystem::path& path, DataSource& data);

// Reads AMIE's output, an AnyBURL rule file or Prolog rules, told apart by their content. A pattern
// may have an empty body. A file with no rule is refused.
absl::StatusOr<RuleList> ReadGraphRules(const std::filesystem::path& path);

// Spells a pattern as AnyBURL does: "h(X,Y) <= b(X,A), c(A,Y)". Refuses what that syntax cannot
// say, such as negation.
absl::StatusOr<std::string> AnyBurlText(const Pattern& pattern);

}  // namespace rulecov
