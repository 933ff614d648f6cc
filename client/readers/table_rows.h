#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/readers/text_file.h"

namespace rulecov::readers {

struct Cell {
  std::string_view text;
  bool quoted = false;
};

struct TableDialect {
  char separator = ',';
  // Quotes and spaces are part of a cell. Otherwise quoting follows RFC 4180, and spaces around a
  // cell are dropped.
  bool verbatim = false;
};

// Takes a row, whose cells live until it returns, and the line on which the row starts.
using RowVisitor = absl::FunctionRef<absl::Status(std::span<const Cell>, uint64_t)>;

// Visits the rows until one fails. Empty cells at the end of a row are left out, and so are rows
// that hold nothing else.
absl::Status ForEachRow(const TextFile& file, TableDialect dialect, RowVisitor visit);

}  // namespace rulecov::readers
