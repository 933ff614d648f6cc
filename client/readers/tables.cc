#include "client/readers/tables.h"

#include <algorithm>
#include <array>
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

// Spellings of positive and negative. A table keeps to one pair, so that a column name such as
// `positive` above a column of true and false is not taken for a label.
constexpr std::array<std::array<const char*, 2>, 8> kLabelPairs = {{{"pos", "neg"},
                                                                    {"1", "0"},
                                                                    {"1", "-1"},
                                                                    {"+1", "-1"},
                                                                    {"+", "-"},
                                                                    {"positive", "negative"},
                                                                    {"true", "false"},
                                                                    {"yes", "no"}}};

struct Label {
  bool positive = false;
  uint32_t pairs = 0;  // A bit for each pair that has this spelling; 0 if it is no label.
};

Label LabelOf(const Cell& cell) {
  Label label;
  for (size_t pair = 0; pair < kLabelPairs.size(); ++pair) {
    const auto [positive, negative] = kLabelPairs[pair];
    if (Spells(cell, {positive, negative})) {
      label = {Spells(cell, {positive}), label.pairs | 1U << pair};
    }
  }
  return label;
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
    RULECOV_RETURN_IF_ERROR(ForEachRow(table_.file, dialect, [&](Cells row, uint64_t line) {
      line_ = line;
      return TakeRow(row, visit);
    }));
    if (width_ > 0 || verbatim || options_.header == false) return absl::OkStatus();
    return Fail("this table is empty; if that is meant, give it a header or pass --no-header");
  }

  // 0 until a row is read.
  uint32_t width() const { return width_; }
  bool label_is_named() const { return named_label_.has_value(); }
  size_t label_column() const { return named_label_.value_or(width_ - 1); }

  absl::Status Fail(std::string_view cause) const { return RefuseLine(table_.file, line_, cause); }

 private:
  absl::Status TakeRow(Cells row, RowVisitor visit) {
    const bool first = width_ == 0;
    if (first) RULECOV_RETURN_IF_ERROR(Start(row));
    RULECOV_RETURN_IF_ERROR(CheckCells(row));
    if (!std::ranges::equal(row, header_, {}, &Cell::text)) return visit(row, line_);
    if (first) return absl::OkStatus();
    // pandas names columns 0, 1 and so on, and that row may well be data too.
    if (row.front().text == "0") return visit(row, line_);
    return Fail("this row repeats the header; remove it, or rename a column if it is data");
  }

  absl::Status Start(Cells row) {
    RULECOV_RETURN_IF_ERROR(CheckSeparator(row));
    if (row.size() - labelled_ > kMaxAtomArity) {
      return Fail(absl::StrCat("a table may have at most ", kMaxAtomArity, " columns of values"));
    }
    width_ = static_cast<uint32_t>(row.size());
    first_line_ = line_;
    RULECOV_ASSIGN_OR_RETURN(const bool is_header, IsHeader(row));
    if (!is_header) return absl::OkStatus();
    for (const Cell& cell : row) header_.emplace_back(cell.text);
    const auto named = std::ranges::find_if(row, NamesLabels);
    if (named != row.end()) named_label_ = named - row.begin();
    return absl::OkStatus();
  }

  absl::StatusOr<bool> IsHeader(Cells row) const {
    if (table_.format == TableFormat::kSouffle) return false;
    const bool like_pandas_header = row.size() == 2 && row[0].text == "0" && row[1].text == "1";
    if (labelled_ && LabelOf(row.back()).pairs != 0 && !like_pandas_header) {
      if (!options_.header.value_or(false)) return false;
      return Fail(
          "--header is given, but this row ends in a label; start the table with a "
          "header that names the column of labels `label`");
    }
    if (labelled_ && std::ranges::any_of(row, NamesLabels)) return true;
    if (options_.header) return *options_.header;
    return Fail("is this row, which starts with " + syntax::Excerpt(row.front().text) +
                ", column names or data? Pass --header or --no-header");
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
  std::optional<size_t> named_label_;
  uint64_t line_ = 1;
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

// Narrows `pairs` to those that have this row's label too.
absl::StatusOr<bool> ReadLabel(const TableScanner& scanner, Cells row, uint32_t& pairs) {
  const Cell& label = row[scanner.label_column()];
  const Label read = LabelOf(label);
  if (read.pairs != 0 && row.size() > 1 &&
      (scanner.label_is_named() || IsSignWord(label) || !IsSignWord(row.front()))) {
    pairs &= read.pairs;
    if (pairs != 0) return read.positive;
    return scanner.Fail("the label " + syntax::Excerpt(label.text) +
                        " does not go with those above it; keep to two labels, and in a header "
                        "name their column `label`");
  }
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
  uint32_t label_pairs = ~0U;
  return scanner.ForEachDataRow([&](Cells row, uint64_t /*line*/) {
    if (labelled) {
      RULECOV_ASSIGN_OR_RETURN(positive, ReadLabel(scanner, row, label_pairs));
    }
    if (set == nullptr) set = &data.examples[{table.name, scanner.width() - labelled}];
    AppendCells(row, labelled ? &row[scanner.label_column()] : nullptr, data.values,
                *positive ? set->positives : set->negatives);
    return absl::OkStatus();
  });
}

}  // namespace rulecov::readers
