#include "client/readers/task_files.h"

#include <algorithm>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "client/readers/tables.h"
#include "client/readers/text_file.h"
#include "core/base/status_macros.h"
#include "core/rule/flattener.h"
#include "core/syntax/characters.h"
#include "core/syntax/fact_text.h"
#include "core/syntax/reasons.h"

namespace rulecov {
namespace {

using readers::RefusePath;
using readers::TableFormat;
using std::filesystem::path;

std::optional<TableFormat> TableFormatOf(const path& file) {
  const std::string extension = absl::AsciiStrToLower(file.extension().native());
  if (extension == ".csv") return TableFormat::kCsv;
  if (extension == ".tsv") return TableFormat::kTsv;
  if (extension == ".facts") return TableFormat::kSouffle;
  return std::nullopt;
}

bool IsFolder(const path& place) {
  std::error_code reported_on_reading;
  return std::filesystem::is_directory(place, reported_on_reading);
}

// In order of name, without the hidden files and lock files that editors leave behind.
absl::StatusOr<std::vector<path>> ListFolder(const path& folder) {
  std::vector<path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with('.') && !name.starts_with("~$")) files.push_back(entry->path());
  }
  if (error) return RefusePath(folder, error.message());
  if (std::ranges::none_of(files,
                           [](const path& file) { return TableFormatOf(file).has_value(); })) {
    return RefusePath(folder, "this folder holds no .csv, .tsv or .facts file");
  }
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<readers::Table> LoadTable(const path& file, std::string name) {
  if (syntax::Utf8Prefix(name) != name.size()) {
    return RefusePath(file, "the file's name, which names its relation, is not UTF-8");
  }
  RULECOV_ASSIGN_OR_RETURN(readers::TextFile text, readers::LoadText(file));
  return readers::Table{std::move(text), *TableFormatOf(file), std::move(name)};
}

absl::Status ReadFactTable(const path& file, const TableOptions& options, DataSource& data) {
  RULECOV_ASSIGN_OR_RETURN(const readers::Table table, LoadTable(file, file.stem()));
  return readers::AddFactTable(table, options, data);
}

// What the name of an examples table says: "f", "pos", "f.neg" or "f_negatives".
struct ExampleFileName {
  std::string head;
  std::optional<bool> positive;
};

ExampleFileName SplitExampleFileName(const path& file) {
  const std::string stem = file.stem();
  const size_t mark = stem.find_last_of("._-");
  const bool has_head = mark != std::string::npos;
  const std::string head = has_head ? stem.substr(0, mark) : "";
  const std::string sign = absl::AsciiStrToLower(has_head ? stem.substr(mark + 1) : stem);
  if (sign == "pos" || sign == "positive" || sign == "positives") return {head, true};
  if (sign == "neg" || sign == "negative" || sign == "negatives") return {head, false};
  return {stem, std::nullopt};
}

absl::Status ReadExampleTable(const path& file, const ExampleFileName& name,
                              const TableOptions& options, DataSource& data) {
  RULECOV_ASSIGN_OR_RETURN(const readers::Table table, LoadTable(file, name.head));
  return readers::AddExampleTable(table, name.positive, options, data);
}

// Tables that differ in arity or name would each leave the other's rules without examples.
absl::Status CheckSetsMatch(const path& folder, const DataSource& data) {
  const auto lacks = [&](Rows ExampleRows::* side) {
    return std::ranges::find_if(data.examples,
                                [&](const auto& set) { return (set.second.*side).count == 0; });
  };
  const auto only_positives = lacks(&ExampleRows::negatives);
  const auto only_negatives = lacks(&ExampleRows::positives);
  if (only_positives == data.examples.end() || only_negatives == data.examples.end()) {
    return absl::OkStatus();
  }
  return RefusePath(
      folder, "the positives are of " + syntax::Excerpt(only_positives->first.ToString()) +
                  " but the negatives of " + syntax::Excerpt(only_negatives->first.ToString()) +
                  "; give both tables the same head and number of columns");
}

absl::Status ReadExampleFolder(const path& folder, const TableOptions& options, DataSource& data) {
  RULECOV_ASSIGN_OR_RETURN(const std::vector<path> files, ListFolder(folder));
  for (const path& file : files) {
    const ExampleFileName name = SplitExampleFileName(file);
    if (TableFormatOf(file)) {
      RULECOV_RETURN_IF_ERROR(ReadExampleTable(file, name, options, data));
    } else if (name.positive.has_value()) {
      return RefusePath(file, "examples in a folder must be .csv, .tsv or .facts files");
    }
  }
  return CheckSetsMatch(folder, data);
}

}  // namespace

absl::Status ReadFacts(const path& path, const TableOptions& options, DataSource& data) {
  if (IsFolder(path)) {
    RULECOV_ASSIGN_OR_RETURN(const auto files, ListFolder(path));
    for (const auto& file : files) {
      if (TableFormatOf(file)) RULECOV_RETURN_IF_ERROR(ReadFactTable(file, options, data));
    }
    return absl::OkStatus();
  }
  if (TableFormatOf(path)) return ReadFactTable(path, options, data);
  RULECOV_ASSIGN_OR_RETURN(const readers::TextFile file, readers::LoadText(path));
  return ParseFacts(file.text, file.name, data);
}

absl::Status ReadExamples(const path& path, const TableOptions& options, DataSource& data) {
  if (IsFolder(path)) return ReadExampleFolder(path, options, data);
  if (TableFormatOf(path)) {
    return ReadExampleTable(path, {.positive = SplitExampleFileName(path).positive}, options, data);
  }
  RULECOV_ASSIGN_OR_RETURN(const readers::TextFile file, readers::LoadText(path));
  return ParseExamples(file.text, file.name, data);
}

absl::StatusOr<FlatRules> ReadRules(const path& path) {
  RULECOV_ASSIGN_OR_RETURN(const readers::TextFile file, readers::LoadText(path));
  FlatRules rules;
  Flattener flattener;
  const auto add = [&](const Pattern& pattern, RuleOrigin origin) {
    rules.origins.push_back(std::move(origin));
    return LocateRefusal(flattener.Add(pattern), path.native(), rules.origins);
  };
  RULECOV_RETURN_IF_ERROR(ForEachRule(file.text, file.name, RuleDialect::kProlog, add));
  if (rules.origins.empty()) return RefusePath(path, "this file holds no rules");
  RULECOV_ASSIGN_OR_RETURN(rules.batch, std::move(flattener).Finish());
  return rules;
}

absl::Status LocateRefusal(const absl::Status& status, std::string_view file,
                           std::span<const RuleOrigin> origins) {
  if (status.ok()) return status;
  const std::optional<Refusal> refusal = RefusalOf(status);
  if (!refusal || !refusal->place.pattern || *refusal->place.pattern >= origins.size()) {
    return status;
  }
  return RefuseAt({refusal->reason, status.code()}, file, origins[*refusal->place.pattern].line,
                  refusal->cause);
}

}  // namespace rulecov
