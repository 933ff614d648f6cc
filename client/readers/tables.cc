#include "client/readers/tables.h"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/readers/table_rows.h"
#include "core/base/bounds.h"
#include "core/base/status_macros.h"
#include "core/syntax/characters.h"

namespace rulecov::readers {
namespace {

using Cells = std::span<const Cell>;

template <typename Number>
std::optional<Number> WholeNumber(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

ValueView CellValue(std::string_view text) {
  if ((text.starts_with('0') && text.size() > 1) || text.starts_with("-0")) return text;
  if (const auto number = WholeNumber<int64_t>(text)) return *number;
  if (const auto number = WholeNumber<uint64_t>(text)) return *number;
  return text;
}

bool Spells(const Cell& cell, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) {
    return absl::EqualsIgnoreCase({cell.text.data(), cell.text.size()}, word);
  });
}

bool IsSignWord(const Cell& cell) { return Spells(cell, {"pos", "neg", "positive", "negative"}); }
bool NamesLabels(const Cell& cell) { return Spells(cell, {"label"}); }

std::optional<bool> LabelSign(const Cell& cell) {
  if (Spells(cell, {"pos", "1", "+", "+1", "positive", "true", "yes"})) return true;
  if (Spells(cell, {"neg", "0", "-", "-1", "negative", "false", "no"})) return false;
  return std::nullopt;
}

// Checks a table's shape, and tells its header from its data.
class TableScanner {
 public:
  TableScanner(const Table& table, const TableOptions& options, bool labelled)
      : table_(table), options_(options), labelled_(labelled) {}

  absl::Status ForEachDataRow(RowVisitor visit) {
    const bool verbatim = table_.format == TableFormat::kSouffle;
    const char usual = table_.format == TableFormat::kCsv ? ',' : '\t';
    const TableDialect dialect{verbatim ? usual : options_.separator.value_or(usual), verbatim};
    return ForEachRow(table_.file, dialect, [&](Cells row, uint64_t line) {
      line_ = line;
      const bool first = width_ == 0;
      if (first) RULECOV_RETURN_IF_ERROR(Start(row));
      RULECOV_RETURN_IF_ERROR(CheckCells(row));
      if (!std::ranges::equal(row, header_, {}, &Cell::text)) return visit(row, line);
      if (first) return absl::OkStatus();
      // pandas names columns 0, 1 and so on, and that row may well be data too.
      if (row.front().text == "0") return visit(row, line);
      return Fail("this row repeats the header; remove it, or rename a column if it is data");
    });
  }

  // 0 until a row is read.
  uint32_t width() const { return width_; }
  size_t label_column() const { return label_column_; }

  absl::Status Fail(std::string_view cause) const { return RefuseLine(table_.file, line_, cause); }

 private:
  absl::Status Start(Cells row) {
    RULECOV_RETURN_IF_ERROR(CheckSeparator(row));
    if (row.size() - labelled_ > kMaxAtomArity) {
      return Fail(absl::StrCat("a table may have at most ", kMaxAtomArity, " columns of values"));
    }
    width_ = static_cast<uint32_t>(row.size());
    first_line_ = line_;
    label_column_ = row.size() - 1;
    const std::optional<bool> is_header = IsHeader(row);
    if (!is_header) {
      return Fail("is this row, which starts with " + syntax::Excerpt(row.front().text) +
                  ", column names or data? Pass --header or --no-header");
    }
    if (!*is_header) return absl::OkStatus();
    for (const Cell& cell : row) header_.emplace_back(cell.text);
    const auto named = std::ranges::find_if(row, NamesLabels);
    if (named != row.end()) label_column_ = named - row.begin();
    return absl::OkStatus();
  }

  std::optional<bool> IsHeader(Cells row) const {
    if (table_.format == TableFormat::kSouffle) return false;
    if (!labelled_) return options_.header;
    const bool like_pandas_header = row.size() == 2 && row[0].text == "0" && row[1].text == "1";
    if (LabelSign(row.back()) && !like_pandas_header) return false;
    if (std::ranges::any_of(row, NamesLabels)) return true;
    return options_.header;
  }

  absl::Status CheckSeparator(Cells row) const {
    if (options_.separator || table_.format == TableFormat::kSouffle) return absl::OkStatus();
    // Where commas mark decimals, they split a row that semicolons separate.
    const char* others = row.size() == 1                      ? ",;\t|"
                         : table_.format == TableFormat::kCsv ? ";\t"
                                                              : "";
    for (const Cell& cell : row) {
      const size_t other = cell.text.find_first_of(others);
      if (cell.quoted || other == std::string_view::npos) continue;
      return Fail(syntax::Excerpt(cell.text.substr(other, 1)) + " in " +
                  syntax::Excerpt(cell.text) +
                  " may separate cells; name the separator with --separator");
    }
    return absl::OkStatus();
  }

  absl::Status CheckCells(Cells row) const {
    if (row.size() != width_) {
      return Fail(absl::StrCat("this row has ", row.size(), " filled cells, but line ", first_line_,
                               " has ", width_, "; a table has no titles, comments or gaps"));
    }
    if (table_.format == TableFormat::kSouffle) return absl::OkStatus();
    const auto empty = std::ranges::find_if(row, [&](const Cell& cell) {
      return cell.text.empty() && (!cell.quoted || (line_ == first_line_ && !header_.empty()));
    });
    if (empty == row.end()) return absl::OkStatus();
    return Fail(absl::StrCat("cell ", empty - row.begin() + 1, " is empty; ",
                             line_ == first_line_ && !header_.empty()
                                 ? "name the column, or save the table without its row numbers"
                                 : "write \"\" if the empty symbol is meant"));
  }

  const Table& table_;
  const TableOptions& options_;
  bool labelled_;
  uint32_t width_ = 0;
  size_t label_column_ = 0;
  uint64_t line_ = 0;
  uint64_t first_line_ = 0;
  std::vector<std::string> header_;
};

void AppendCells(Cells row, const Cell* skipped, ValueTable& values, Rows& rows) {
  rows.columns.resize(row.size() - (skipped != nullptr));
  auto column = rows.columns.begin();
  for (const Cell& cell : row) {
    if (&cell != skipped) (column++)->push_back(values.Intern(CellValue(cell.text)));
  }
  ++rows.count;
}

absl::StatusOr<bool> ReadLabel(const TableScanner& scanner, Cells row) {
  const Cell& label = row[scanner.label_column()];
  const std::optional<bool> sign = LabelSign(label);
  if (sign && row.size() > 1 && (IsSignWord(label) || !IsSignWord(row.front()))) return *sign;
  return scanner.Fail(
      "expected the example's values and a label (pos or neg, 1 or 0), last or under the header "
      "`label`, but found " +
      syntax::Excerpt(IsSignWord(row.front()) ? row.front().text : label.text) +
      (IsSignWord(row.front()) ? " first" : "") +
      "; a table without labels is named pos or neg, as in pos.csv");
}

}  // namespace

absl::Status AddFactTable(const Table& table, const TableOptions& options, DataSource& data) {
  TableScanner scanner(table, options, /*labelled=*/false);
  Rows* rows = nullptr;
  RULECOV_RETURN_IF_ERROR(scanner.ForEachDataRow([&](Cells row, uint64_t /*line*/) {
    if (rows == nullptr) rows = &data.relations[{table.name, scanner.width()}];
    AppendCells(row, nullptr, data.values, *rows);
    return absl::OkStatus();
  }));
  // An empty file does not say its arity, so it is the empty relation of each.
  for (uint32_t arity = 1; arity <= kMaxAtomArity; ++arity) {
    if (scanner.width() == 0 || scanner.width() == arity) {
      data.relations.try_emplace({table.name, arity});
    }
  }
  return absl::OkStatus();
}

absl::Status AddExampleTable(const Table& table, std::optional<bool> positive,
                             const TableOptions& options, DataSource& data) {
  const bool labelled = !positive.has_value();
  TableScanner scanner(table, options, labelled);
  ExampleRows* set = nullptr;
  return scanner.ForEachDataRow([&](Cells row, uint64_t /*line*/) {
    if (labelled) {
      RULECOV_ASSIGN_OR_RETURN(positive, ReadLabel(scanner, row));
    }
    if (set == nullptr) set = &data.examples[{table.name, scanner.width() - labelled}];
    AppendCells(row, labelled ? &row[scanner.label_column()] : nullptr, data.values,
                *positive ? set->positives : set->negatives);
    return absl::OkStatus();
  });
}

}  // namespace rulecov::readers
