#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "core/base/source.h"

// Both functions add to `data`, which is left incomplete after an error. Errors read
// "`file`:line: cause".
namespace rulecov {

// Reads ground Prolog facts. A `dynamic` or `discontiguous` directive declares a relation, which
// may stay empty.
absl::Status ParseFacts(std::string_view text, std::string_view file, DataSource& data);

// Reads `pos(Head).` and `neg(Head).` clauses into the example set of each head's signature.
absl::Status ParseExamples(std::string_view text, std::string_view file, DataSource& data);

}  // namespace rulecov
