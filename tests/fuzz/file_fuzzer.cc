// Links: rulecov_readers
// Reads any bytes as a table, mined rules and a bias. The first byte picks the table's options.

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "client/readers/bias.h"
#include "client/readers/graph_files.h"
#include "client/readers/mined_rules.h"
#include "client/readers/tables.h"

namespace rulecov {
namespace {

void RequireShape(const Signature& signature, const Rows& rows) {
  if (rows.count > 0 && rows.columns.size() != signature.arity) std::abort();
  for (const auto& column : rows.columns) {
    if (column.size() != rows.count) std::abort();
  }
}

void CheckTables(const readers::TextFile& file, uint8_t choice) {
  const readers::Table table{file, static_cast<readers::TableFormat>(choice % 3), "t"};
  TableOptions options;
  if (choice & 4) options.header = (choice & 8) != 0;
  if (choice & 16) options.separator = " ;"[choice >> 7];
  DataSource data;
  readers::AddFactTable(table, options, data).IgnoreError();
  readers::AddExampleTable(table, std::nullopt, options, data).IgnoreError();
  for (const auto& [signature, rows] : data.relations) RequireShape(signature, rows);
  for (const auto& [signature, set] : data.examples) {
    RequireShape(signature, set.positives);
    RequireShape(signature, set.negatives);
  }
}

// What is written reads back, and is then written the same.
void RequireStable(const std::string& text, const Pattern& source) {
  const std::optional<readers::MinedRule> read = readers::ParseAnyBurlRule(text);
  if (!read || read->pattern.body.size() != source.body.size()) std::abort();
  const auto again = AnyBurlTexts(read->pattern, read->self_sides);
  if (!again.ok() || *again != std::vector{text}) std::abort();
}

void CheckMinedRules(const readers::TextFile& file) {
  const absl::StatusOr<GraphRules> rules = readers::ParseGraphRules(file);
  if (!rules.ok()) return;
  if (rules->self_sides.size() != rules->patterns.size()) std::abort();
  for (const auto& [pattern, sides] : std::views::zip(rules->patterns, rules->self_sides)) {
    const auto texts = AnyBurlTexts(pattern, sides);
    if (!texts.ok()) continue;
    for (const std::string& text : *texts) RequireStable(text, pattern);
  }
}

void CheckBias(const readers::TextFile& file) {
  const absl::StatusOr<Bias> bias = readers::ParseBias(file);
  if (!bias.ok()) return;
  for (const auto& [signature, types] : bias->space.body) {
    if (!types.empty() && types.size() != signature.arity) std::abort();
  }
  for (const std::string& line : bias->not_applied) {
    if (line.find_first_of("\r\n") != std::string::npos) std::abort();
  }
}

}  // namespace
}  // namespace rulecov

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  if (size == 0) return 0;
  const rulecov::readers::TextFile file{"file", std::string(bytes + 1, bytes + size)};
  rulecov::CheckTables(file, bytes[0]);
  rulecov::CheckMinedRules(file);
  rulecov::CheckBias(file);
  return 0;
}
