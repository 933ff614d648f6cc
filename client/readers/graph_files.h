#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/readers/graph_rules.h"
#include "core/base/source.h"

// Reads knowledge graphs and the rules mined from them. Every entity is a symbol, digits or not.
// Errors read "file:line: cause".
namespace rulecov {

// Adds each "subject<TAB>relation<TAB>object" line to the binary relation of that name.
absl::Status ReadTriples(const std::filesystem::path& path, DataSource& data);

// Reads AMIE's output, an AnyBURL rule file or Prolog rules, told apart by their content. A pattern
// may have an empty body. A file with no rule is refused.
absl::StatusOr<GraphRules> ReadGraphRules(const std::filesystem::path& path);

// Spells a pattern as AnyBURL does: "h(X,Y) <= b(X,A), c(A,Y)". Refuses what that syntax cannot
// say, such as negation. There is no text for a rule that PyClause would reject or misread, and
// there are two for a head "h(X,X)": one for each query, with `me_myself_i` on its side.
absl::StatusOr<std::vector<std::string>> AnyBurlTexts(const Pattern& pattern, SelfSides sides);

}  // namespace rulecov
