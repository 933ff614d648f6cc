#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/readers/task_files.h"
#include "client/readers/text_file.h"
#include "core/base/source.h"

// A cell written as a plain decimal integer of 64 bits is that integer, quoted or not. Any other
// cell is a symbol, so 007 differs from 7.
namespace rulecov::readers {

enum class TableFormat : uint8_t { kCsv, kTsv, kSouffle };

struct Table {
  TextFile file;
  TableFormat format = TableFormat::kCsv;
  std::string name;  // Of its relation or head.
};

absl::Status AddFactTable(const Table& table, const TableOptions& options, DataSource& data);

// `positive` is the sign of every row. Without it, the table needs a column of labels.
absl::Status AddExampleTable(const Table& table, std::optional<bool> positive,
                             const TableOptions& options, DataSource& data);

}  // namespace rulecov::readers
