#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace rulecov {

enum class Format : uint8_t { kTable, kTsv, kJson };

// Stands where a number would. JSON shows null.
struct Blank {
  const char* text;
};
inline constexpr Blank kUnfinishedCell{"unfinished"};
using Cell = std::variant<uint64_t, double, bool, std::string, Blank>;

struct Report {
  std::vector<const char*> columns;
  size_t rows = 0;
  absl::FunctionRef<Cell(size_t row, size_t column)> cell;
};

// Prints to stdout, and fails if it cannot all be written. JSON is an array with an object a row.
absl::Status Print(const Report& report, Format format);
absl::Status PrintText(std::string_view text);

// Escapes control characters as Prolog would, so that a terminal or a TSV reader takes it as text.
std::string Printable(std::string_view text);

}  // namespace rulecov
