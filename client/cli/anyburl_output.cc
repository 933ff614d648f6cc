#include "client/cli/anyburl_output.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "client/cli/messages.h"
#include "client/cli/output.h"
#include "client/readers/graph_files.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

using NameSet = absl::flat_hash_set<std::string_view>;

std::vector<std::string_view> ConstantsOf(const Pattern& pattern) {
  std::vector<std::string_view> names;
  const auto add = [&](const Atom& atom) {
    for (const Term& term : atom.terms) {
      const auto* name = std::get_if<std::string>(std::get_if<Value>(&term));
      if (name != nullptr) names.emplace_back(*name);
    }
  };
  add(pattern.head);
  std::ranges::for_each(pattern.body, add);
  return names;
}

NameSet UnknownConstants(std::span<const Pattern> patterns, const ValueTable& entities) {
  NameSet unknown;
  for (const Pattern& pattern : patterns) {
    for (const std::string_view name : ConstantsOf(pattern)) unknown.insert(name);
  }
  for (ValueId id = 0; id < entities.size() && !unknown.empty(); ++id) {
    const ValueView entity = entities[id];
    if (const auto* name = std::get_if<std::string_view>(&entity)) unknown.erase(*name);
  }
  return unknown;
}

}  // namespace

absl::StatusOr<AnyBurlOutput> AnyBurlOutput::Of(const RuleFile& rules, const ValueTable* entities) {
  const NameSet unknown =
      entities == nullptr ? NameSet() : UnknownConstants(rules.graph_patterns, *entities);
  const auto is_unknown = [&](std::string_view name) { return unknown.contains(name); };
  AnyBurlOutput output;
  for (const auto& [rule, pattern] : std::views::enumerate(rules.graph_patterns)) {
    absl::StatusOr<std::vector<std::string>> texts = AnyBurlTexts(pattern, rules.self_sides[rule]);
    if (const std::optional<Refusal> refusal = RefusalOf(texts.status())) {
      return rules.Locate(Refuse({refusal->reason}, refusal->cause, {static_cast<uint32_t>(rule)}));
    }
    RULECOV_RETURN_IF_ERROR(texts.status());
    if (texts->empty()) {
      output.texts_.emplace_back(std::unexpect, Omission::kShape);
    } else if (!unknown.empty() && std::ranges::any_of(ConstantsOf(pattern), is_unknown)) {
      output.texts_.emplace_back(std::unexpect, Omission::kUnknownEntity);
    } else {
      output.texts_.emplace_back(*std::move(texts));
    }
  }
  return output;
}

absl::StatusOr<size_t> AnyBurlOutput::Print(const RuleFile& rules,
                                            const BatchMeasures& measures) const {
  std::string out;
  std::map<Omission, std::vector<size_t>> omitted;
  for (const auto& [rule, measured] : std::views::enumerate(measures.rules)) {
    const auto counts = CountsToWrite(rule, measured);
    if (!counts) {
      omitted[counts.error()].push_back(rule);
      continue;
    }
    for (const std::string& text : *texts_[rule]) {
      absl::StrAppendFormat(&out, "%d\t%d\t%.15g\t%s\n", counts->body_size, counts->support,
                            counts->confidence(), text);
    }
  }
  RULECOV_RETURN_IF_ERROR(PrintText(out));
  size_t left_out = 0;
  for (const auto& [omission, which] : omitted) {
    PrintToStderr("rulecov: {} of {} rules {}, and are left out; the first is at {}:{}\n",
                  which.size(), texts_.size(), Describe(omission), Printable(rules.path),
                  rules.origins[which.front()].line);
    left_out += which.size();
  }
  return left_out;
}

const char* AnyBurlOutput::Describe(Omission omission) {
  switch (omission) {
    case Omission::kShape:
      return "have a shape or a name that PyClause would reject or misread";
    case Omission::kUnknownEntity:
      return "name an entity that the graph lacks";
    case Omission::kNoExactCounts:
      return "have no exact counts";
    case Omission::kHugeCount:
      return "have more predictions than PyClause can count";
  }
  std::unreachable();
}

auto AnyBurlOutput::CountsToWrite(size_t rule, const RuleMeasures& measures) const
    -> std::expected<ExactMeasures, Omission> {
  if (!texts_[rule]) return std::unexpected(texts_[rule].error());
  const auto* exact = std::get_if<ExactMeasures>(&measures);
  // The format cannot mark a count as partial.
  if (exact == nullptr) return std::unexpected(Omission::kNoExactCounts);
  if (!std::in_range<int32_t>(exact->body_size)) return std::unexpected(Omission::kHugeCount);
  return *exact;
}

}  // namespace rulecov
