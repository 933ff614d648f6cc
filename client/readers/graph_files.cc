#include "client/readers/graph_files.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "client/readers/mined_rules.h"
#include "client/readers/table_rows.h"
#include "client/readers/text_file.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

absl::Status CheckTriple(const readers::TextFile& file, std::span<const readers::Cell> row,
                         uint64_t line) {
  if (row.size() != 3) {
    return RefuseLine(file, line,
                      absl::StrCat("expected subject, relation and object with tabs between them, "
                                   "but found ",
                                   row.size(), row.size() == 1 ? " column" : " columns"));
  }
  if (row[0].text.empty() || row[1].text.empty()) {
    return RefuseLine(file, line, "the subject or the relation is empty");
  }
  // Taken verbatim, such an object would never equal the same entity as a subject.
  if (row[2].text.starts_with('<') &&
      (row[2].text.ends_with(">.") || row[2].text.ends_with("> ."))) {
    return RefuseLine(file, line, "cells are taken verbatim, so remove the full stop after `>`");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadTriples(const std::filesystem::path& path, DataSource& data) {
  RULECOV_ASSIGN_OR_RETURN(const readers::TextFile file, readers::LoadText(path));
  absl::flat_hash_map<std::string_view, Rows*> relations;
  const auto add = [&](std::span<const readers::Cell> row, uint64_t line) {
    RULECOV_RETURN_IF_ERROR(CheckTriple(file, row, line));
    Rows*& rows = relations[row[1].text];
    if (rows == nullptr) rows = &data.relations[{std::string(row[1].text), 2}];
    rows->Append(std::array{data.values.Intern(row[0].text), data.values.Intern(row[2].text)});
    return absl::OkStatus();
  };
  RULECOV_RETURN_IF_ERROR(readers::ForEachRow(file, {.separator = '\t', .verbatim = true}, add));
  if (relations.empty()) return readers::RefusePath(path, "this file holds no triples");
  return absl::OkStatus();
}

absl::StatusOr<GraphRules> ReadGraphRules(const std::filesystem::path& path) {
  RULECOV_ASSIGN_OR_RETURN(const readers::TextFile file, readers::LoadText(path));
  RULECOV_ASSIGN_OR_RETURN(GraphRules rules, readers::ParseGraphRules(file));
  if (rules.patterns.empty()) return readers::RefusePath(path, "this file holds no rules");
  return rules;
}

}  // namespace rulecov
