#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/measures.h"
#include "client/readers/task.h"

namespace rulecov {

// Writes measured rules as an AnyBURL rule file that PyClause can load.
class AnyBurlOutput {
 public:
  // Refuses a rule that the syntax cannot say. `entities` is null if only a server has the graph.
  static absl::StatusOr<AnyBurlOutput> Of(const RuleFile& rules, const ValueTable* entities);

  // Prints to stdout, tells stderr of the rules that are left out, and returns their number.
  absl::StatusOr<size_t> Print(const RuleFile& rules, const BatchMeasures& measures) const;

 private:
  // Why a rule is left out.
  enum class Omission : uint8_t { kShape, kUnknownEntity, kNoExactCounts, kHugeCount };

  static const char* Describe(Omission omission);
  std::expected<ExactMeasures, Omission> CountsToWrite(size_t rule,
                                                       const RuleMeasures& measures) const;

  std::vector<std::expected<std::vector<std::string>, Omission>> texts_;  // By rule.
};

}  // namespace rulecov
