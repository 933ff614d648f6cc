#pragma once

#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "core/rule/flat_batch.h"
#include "core/syntax/rule_text.h"

// Reads a learning task from files. The path picks the format: a `.csv`, `.tsv` or `.facts` file is
// a table, a folder is the files in it, and anything else is Prolog. Errors read
// "file:line: cause", and leave `data` incomplete.
namespace rulecov {

struct TableOptions {
  // Whether CSV and TSV files start with a row of column names (`--header`, `--no-header`). Unset,
  // a table that does not settle the question itself is refused.
  std::optional<bool> header;
  // Between cells (`--separator`). Unset, it is a comma in a CSV file and a tab in the others.
  std::optional<char> separator;
};

absl::Status ReadFacts(const std::filesystem::path& path, const TableOptions& options,
                       DataSource& data);

absl::Status ReadExamples(const std::filesystem::path& path, const TableOptions& options,
                          DataSource& data);

struct FlatRules {
  FlatBatch batch;
  std::vector<RuleOrigin> origins;
};

// Reads Prolog rules and queries. A file with none is refused.
absl::StatusOr<FlatRules> ReadRules(const std::filesystem::path& path);

// Rewrites the refusal of a pattern as "file:line: cause".
absl::Status LocateRefusal(const absl::Status& status, std::string_view file,
                           std::span<const RuleOrigin> origins);

}  // namespace rulecov
