#include "client/cli/output.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "proto/wire/text.h"

namespace rulecov {
namespace {

std::string PlainText(const Cell& cell) {
  if (const auto* count = std::get_if<uint64_t>(&cell)) return absl::StrCat(*count);
  if (const auto* number = std::get_if<double>(&cell)) return absl::StrCat(*number);
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "true" : "false";
  if (const auto* text = std::get_if<std::string>(&cell)) return Printable(*text);
  return std::get<Blank>(cell).text;
}

// A spreadsheet runs a cell that starts like a formula. A space stops that, and changes no rule.
std::string TsvText(const Cell& cell) {
  const auto* text = std::get_if<std::string>(&cell);
  const bool formula = text != nullptr && text->find_first_of("=+-@\"") == 0;
  return formula ? " " + PlainText(cell) : PlainText(cell);
}

std::string JsonText(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return JsonString(*text);
  return std::holds_alternative<Blank>(cell) ? "null" : PlainText(cell);
}

// Lays out the lines of one report.
class Layout {
 public:
  Layout(const Report& report, Format format) : report_(report), format_(format) {
    for (size_t column = 0; format == Format::kTable && column < report.columns.size(); ++column) {
      Column& shape = shapes_.emplace_back(Column{std::strlen(report.columns[column])});
      for (size_t row = 0; row < report.rows; ++row) {
        const Cell cell = report.cell(row, column);
        shape.width = std::max(shape.width, PlainText(cell).size());
        shape.is_text |= std::holds_alternative<std::string>(cell);
      }
    }
  }

  void AppendHeader(std::string& out) const {
    if (format_ == Format::kJson) return out.push_back('[');
    AppendLine([&](size_t column) { return Cell(std::string(report_.columns[column])); }, out);
  }

  void AppendRow(size_t row, std::string& out) const {
    if (format_ != Format::kJson) {
      return AppendLine([&](size_t column) { return report_.cell(row, column); }, out);
    }
    out += row == 0 ? "\n{" : ",\n{";
    for (size_t column = 0; column < report_.columns.size(); ++column) {
      absl::StrAppend(&out, column == 0 ? "\"" : ", \"", report_.columns[column],
                      "\": ", JsonText(report_.cell(row, column)));
    }
    out += '}';
  }

 private:
  struct Column {
    size_t width = 0;
    bool is_text = false;
  };

  void AppendLine(absl::FunctionRef<Cell(size_t)> cell, std::string& out) const {
    for (size_t column = 0; column < report_.columns.size(); ++column) {
      const bool last = column + 1 == report_.columns.size();
      if (format_ == Format::kTsv) {
        absl::StrAppend(&out, TsvText(cell(column)), last ? "\n" : "\t");
        continue;
      }
      const std::string text = PlainText(cell(column));
      const Column& shape = shapes_[column];
      const std::string padding(last && shape.is_text ? 0 : shape.width - text.size(), ' ');
      absl::StrAppend(&out, shape.is_text ? text : padding, shape.is_text ? padding : text,
                      last ? "\n" : "  ");
    }
  }

  const Report& report_;
  const Format format_;
  std::vector<Column> shapes_;
};

}  // namespace

absl::Status Print(const Report& report, Format format) {
  constexpr size_t kBufferBytes = 64 << 10;
  const Layout layout(report, format);
  std::string out;
  layout.AppendHeader(out);
  for (size_t row = 0; row < report.rows; ++row) {
    layout.AppendRow(row, out);
    if (out.size() < kBufferBytes) continue;
    RULECOV_RETURN_IF_ERROR(PrintText(out));
    out.clear();
  }
  return PrintText(format == Format::kJson ? out + "\n]\n" : out);
}

absl::Status PrintText(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::DataLossError(absl::StrCat("cannot write the output: ", std::strerror(errno)));
}

std::string Printable(std::string_view text) {
  const auto is_special = [](char c) { return c < ' ' || c > '~'; };
  if (std::ranges::count_if(text, is_special) == 0) return std::string(text);
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    // U+0080 to U+009F are control characters too.
    const bool wide = text[i] == '\xC2' && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (wide || absl::ascii_iscntrl(text[i])) {
      absl::StrAppend(&out, "\\x", absl::Hex(static_cast<uint8_t>(text[wide ? ++i : i])), "\\");
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace rulecov
