#include "core/syntax/rule_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/syntax/builtins.h"
#include "core/syntax/characters.h"
#include "core/syntax/lexer.h"
#include "core/syntax/parser.h"
#include "core/syntax/pattern_builder.h"
#include "core/syntax/reasons.h"

namespace rulecov {
namespace {

// Rule text arrives from the network, and takes far more room once parsed.
constexpr size_t kMaxRuleBytes = 64 << 10;

// Keeps plain spaces, and makes one space of any other gap between tokens.
std::string OnOneLine(std::string_view clause) {
  // Counting has no early exit, so it is vectorised.
  const auto is_special = [](char c) { return c < ' ' || c > '~' || c == '%' || c == '*'; };
  if (std::ranges::count_if(clause, is_special) == 0) return std::string(clause);
  std::string line;
  syntax::Lexer lexer(clause);
  for (size_t done = 0; done < clause.size(); done = lexer.token().end) {
    lexer.Advance();
    const syntax::Token& token = lexer.token();
    const std::string_view gap = clause.substr(done, token.begin - done);
    line += gap.find_first_not_of(' ') == std::string_view::npos ? gap : " ";
    syntax::AppendEscapingControls(clause.substr(token.begin, token.end - token.begin), line);
  }
  return line;
}

}  // namespace

absl::StatusOr<RuleList> ParseRules(std::string_view text, std::string_view file,
                                    RuleDialect dialect) {
  RuleList rules;
  RULECOV_RETURN_IF_ERROR(ForEachRule(text, file, dialect, [&](Pattern pattern, RuleOrigin origin) {
    rules.patterns.push_back(std::move(pattern));
    rules.origins.push_back(std::move(origin));
    return absl::OkStatus();
  }));
  return rules;
}

absl::Status ForEachRule(std::string_view text, std::string_view file, RuleDialect dialect,
                         absl::FunctionRef<absl::Status(Pattern, RuleOrigin)> take) {
  syntax::Parser parser(text, file);
  syntax::PatternBuilder builder(parser, dialect);
  uint64_t line = 1;
  size_t counted = 0;
  while (const syntax::Node* clause = parser.NextClause()) {
    if (clause->Is(":-", 1)) {
      RULECOV_RETURN_IF_ERROR(ReadDirective(parser, parser.Children(*clause).front()).status());
      continue;
    }
    if (!syntax::ReservedAs(*clause)) {
      return parser.Unsupported(*clause, "has no body; start it with ?- if it is a query");
    }
    RULECOV_ASSIGN_OR_RETURN(Pattern pattern, builder.Build(*clause));
    const size_t begin = parser.clause_begin();
    line += syntax::CountLineBreaks(text.substr(counted, begin - counted));
    counted = begin;
    const std::string_view source = text.substr(begin, parser.clause_end() - begin);
    RULECOV_RETURN_IF_ERROR(take(std::move(pattern), {line, OnOneLine(source)}));
  }
  return parser.status();
}

absl::StatusOr<Pattern> ParseRule(std::string_view text, RuleDialect dialect) {
  if (text.size() > kMaxRuleBytes) {
    return Refuse(reason::kTextLimit,
                  absl::StrCat("a rule's text may have at most ", kMaxRuleBytes, " bytes"));
  }
  syntax::Parser parser(text, "", syntax::Parser::FullStop::kOptionalAtEnd);
  const syntax::Node* clause = parser.NextClause();
  RULECOV_RETURN_IF_ERROR(parser.status());
  if (clause == nullptr) return Refuse(reason::kSyntaxError, "the text holds no rule");
  RULECOV_ASSIGN_OR_RETURN(Pattern pattern, syntax::PatternBuilder(parser, dialect).Build(*clause));
  if (const syntax::Node* second = parser.NextClause()) {
    return parser.Unsupported(*second, "is a second rule; give one rule per string");
  }
  RULECOV_RETURN_IF_ERROR(parser.status());
  return pattern;
}

}  // namespace rulecov
