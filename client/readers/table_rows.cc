#include "client/readers/table_rows.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <boost/spirit/home/x3/binary.hpp>
#include <forward_list>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/syntax/characters.h"

namespace rulecov::readers {
namespace {

namespace x3 = boost::spirit::x3;

struct ParsedRow {
  std::vector<Cell> cells;
  std::forward_list<std::string> unescaped;
  uint64_t breaks_in_cells = 0;

  void AddQuoted(std::string_view text) {
    breaks_in_cells += syntax::CountLineBreaks(text);
    if (std::ranges::any_of(text, [](char c) { return c == '"' || c == '\r'; })) {
      text = unescaped.emplace_front(
          absl::StrReplaceAll(std::string(text), {{"\"\"", "\""}, {"\r\n", "\n"}}));
    }
    cells.push_back({text, /*quoted=*/true});
  }
};

// Matches one row and its line end, filling `row`.
auto RowGrammar(TableDialect dialect, ParsedRow& row) {
  const auto matched = [](const auto& context) {
    return std::string_view(x3::_attr(context).begin(), x3::_attr(context).end());
  };
  const auto add_plain = [=, &row](const auto& context) {
    row.cells.push_back({dialect.verbatim ? matched(context) : Trimmed(matched(context))});
  };
  const auto add_quoted = [=, &row](const auto& context) { row.AddQuoted(matched(context)); };

  const auto separator = x3::lit(dialect.separator);
  const auto padding = *((x3::lit(' ') | '\t') - separator);
  const auto opening = x3::eps(!dialect.verbatim) >> padding >> '"';
  const auto quoted = x3::raw[*((x3::byte_ - '"') | "\"\"")][add_quoted];
  const auto plain = x3::raw[*(x3::byte_ - separator - '\n' - '\r')][add_plain];
  const auto cell = (opening >> quoted >> '"' >> padding) | (!opening >> plain);
  // Joined files keep their byte-order marks.
  return -x3::lit("\xEF\xBB\xBF") >> cell >> *(separator >> cell) >> (x3::eol | x3::eoi);
}

}  // namespace

absl::Status ForEachRow(const TextFile& file, TableDialect dialect, RowVisitor visit) {
  RULECOV_RETURN_IF_ERROR(CheckUtf8(file));
  ParsedRow row;
  std::vector<Cell>& cells = row.cells;
  const auto grammar = RowGrammar(dialect, row);
  const char* next = file.text.data();
  const char* const end = next + file.text.size();
  for (uint64_t line = 1; next != end; line += 1 + row.breaks_in_cells) {
    cells.clear();
    row.unescaped.clear();
    row.breaks_in_cells = 0;
    if (!x3::parse(next, end, grammar)) {
      return RefuseLine(file, line,
                        "a quoted cell is not closed just before a separator or line end; double "
                        "the quotes inside a cell, or pass --separator if the file uses another");
    }
    while (!cells.empty() && cells.back().text.empty() && !cells.back().quoted) cells.pop_back();
    if (std::ranges::all_of(cells, [](Cell cell) { return Trimmed(cell.text).empty(); })) continue;
    RULECOV_RETURN_IF_ERROR(visit(cells, line));
  }
  return absl::OkStatus();
}

}  // namespace rulecov::readers
