#include "client/cli/ranked_output.h"

namespace rulecov {

absl::Status PrintRanked(const google::protobuf::RepeatedPtrField<v1::RankedRule>& rules,
                         Format format) {
  const std::vector<const char*> columns =
      format == Format::kTsv ? std::vector{"positives", "negatives", "rule"}
                             : std::vector{"rank", "positives",      "negatives",      "length",
                                           "ties", "next_positives", "next_negatives", "rule"};
  const auto cell = [&](size_t row, size_t column) -> Cell {
    const v1::RankedRule& rule = rules[static_cast<int>(row)];
    const std::string_view name = columns[column];
    if (name == "rule") return rule.rule();
    if (name == "rank") return uint64_t{rule.rank()};
    if (name == "length") return rule.merit().length();
    if (name == "ties") return rule.has_ties() ? Cell(rule.ties()) : Blank{"?"};
    const bool is_next = name.starts_with("next");
    if (is_next && !rule.has_runner_up()) return Blank{"-"};
    const v1::Merit& merit = is_next ? rule.runner_up() : rule.merit();
    return name.ends_with("positives") ? merit.positives() : merit.negatives();
  };
  return Print({columns, static_cast<size_t>(rules.size()), cell}, format);
}

}  // namespace rulecov
