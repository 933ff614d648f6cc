// Links: rulecov_syntax
// Reads any bytes as facts, examples and rules, and checks what is accepted.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "core/syntax/characters.h"
#include "core/syntax/fact_text.h"
#include "core/syntax/rule_text.h"

namespace rulecov {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

// Messages and rule texts reach terminals, TSV rows and protobuf strings.
void RequireOneLineOfText(const std::string& text) {
  Require(syntax::Utf8Prefix(text) == text.size());
  Require(text.find_first_of("\t\r\n\x1B") == std::string::npos);
}

void CheckData(const absl::Status& status, const DataSource& data) {
  RequireOneLineOfText(std::string(status.message()));
  for (ValueId id = 0; id < data.values.size(); ++id) {
    const ValueView value = data.values[id];
    const auto* symbol = std::get_if<std::string_view>(&value);
    Require(symbol == nullptr || syntax::Utf8Prefix(*symbol) == symbol->size());
  }
}

void CheckRules(std::string_view text) {
  const absl::StatusOr<RuleList> rules = ParseRules(text, "rules.pl");
  RequireOneLineOfText(std::string(rules.status().message()));
  if (!rules.ok()) return;
  for (size_t rule = 0; rule < rules->patterns.size(); ++rule) {
    const std::string& written = rules->origins[rule].text;
    RequireOneLineOfText(written);
    // An escape may stand for a line break that the source used to continue a line.
    if (written.find('\\') != std::string::npos) continue;
    const absl::StatusOr<Pattern> again = ParseRule(written);
    Require(again.ok() && *again == rules->patterns[rule]);
  }
}

}  // namespace
}  // namespace rulecov

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  rulecov::DataSource data;
  rulecov::CheckData(rulecov::ParseFacts(text, "bk.pl", data), data);
  rulecov::CheckData(rulecov::ParseExamples(text, "exs.pl", data), data);
  rulecov::CheckRules(text);
  rulecov::ParseRule(text, rulecov::RuleDialect::kGraph).IgnoreError();
  return 0;
}
