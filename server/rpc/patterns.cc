#include "server/rpc/patterns.h"

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/rule/flattener.h"
#include "proto/wire/batch.h"
#include "proto/wire/protocol.h"
#include "server/upload/assembler.h"

namespace rulecov {
namespace {

size_t AtomBytes(const Atom& atom) { return sizeof(Atom) + atom.terms.capacity() * sizeof(Term); }

// Covers its flat form and its checked form, each of which is smaller than the pattern.
size_t PatternBytes(const Pattern& pattern, size_t text_bytes) {
  size_t total = sizeof(Pattern) + AtomBytes(pattern.head) + text_bytes +
                 pattern.inequalities.capacity() * sizeof(Inequality);
  for (const Atom& atom : pattern.body) total += AtomBytes(atom);
  return 2 * total;
}

absl::StatusOr<FlatBatch> ReadRuleText(const google::protobuf::RepeatedPtrField<std::string>& rules,
                                       Reservation& memory, RuleDialect dialect) {
  if (std::cmp_greater(rules.size(), kMaxTextRules)) {
    return Refuse(reason::kTooManyRules,
                  absl::StrCat("a request holds at most ", kMaxTextRules, " rules as text"));
  }
  constexpr size_t kParserBytesPerCharacter = 64;
  Flattener flattener;
  uint32_t position = 0;
  for (const std::string& rule : rules) {
    const size_t before = memory.bytes();
    RULECOV_RETURN_IF_ERROR(memory.Grow(kParserBytesPerCharacter * rule.size()));
    absl::StatusOr<Pattern> pattern = ParseRule(rule, dialect);
    if (!pattern.ok()) return WithPlace(pattern.status(), {position});
    RULECOV_RETURN_IF_ERROR(memory.Resize(before + PatternBytes(*pattern, rule.size())));
    RULECOV_RETURN_IF_ERROR(flattener.Add(*pattern));
    ++position;
  }
  return std::move(flattener).Finish();
}

}  // namespace

absl::StatusOr<FlatBatch> ReadPatterns(const v1::FlatBatch& batch,
                                       const google::protobuf::RepeatedPtrField<std::string>& rules,
                                       Reservation& memory, RuleDialect dialect) {
  if (rules.empty()) {
    RULECOV_RETURN_IF_ERROR(memory.Grow(DecodedBytes(batch)));
    return DecodeBatch(batch);
  }
  if (batch.ByteSizeLong() > 0) {
    return Refuse(reason::kMalformedMessage, "a request holds a flat batch or rules, not both");
  }
  return ReadRuleText(rules, memory, dialect);
}

absl::StatusOr<std::optional<DataSource>> ReadOwnExamples(
    const google::protobuf::RepeatedPtrField<v1::UploadPart>& parts, Reservation& memory) {
  if (parts.empty()) return std::optional<DataSource>();
  Assembler assembler(memory);
  for (const v1::UploadPart& part : parts) RULECOV_RETURN_IF_ERROR(assembler.Add(part));
  RULECOV_ASSIGN_OR_RETURN(DataSource source, std::move(assembler).Finish());
  if (!source.relations.empty()) {
    return Refuse(reason::kMalformedMessage, "a request's own examples cannot hold facts");
  }
  return std::optional(std::move(source));
}

}  // namespace rulecov
