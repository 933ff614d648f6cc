#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/base/value.h"

namespace rulecov {

// Names a relation, or the head that an example set belongs to.
struct Signature {
  std::string name;
  uint32_t arity = 0;

  std::string ToString() const { return name + "/" + std::to_string(arity); }
  friend auto operator<=>(const Signature&, const Signature&) = default;
};

// Tuples of ids from a ValueTable, column by column.
struct Rows {
  std::vector<std::vector<ValueId>> columns;  // One per argument; may be left empty with no rows.
  uint64_t count = 0;                         // Stated, because arity 0 has no column to measure.

  void Append(std::span<const ValueId> tuple) {
    columns.resize(tuple.size());
    for (size_t column = 0; column < tuple.size(); ++column) {
      columns[column].push_back(tuple[column]);
    }
    ++count;
  }
};

struct ExampleRows {
  Rows positives;
  Rows negatives;
};

// Facts and examples as read or received, before they are sorted and indexed.
struct DataSource {
  ValueTable values;
  std::map<Signature, Rows> relations;
  // A set with an empty name serves every head of its arity that has no set of its own.
  std::map<Signature, ExampleRows> examples;
};

}  // namespace rulecov
