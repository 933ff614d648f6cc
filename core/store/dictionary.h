#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/source.h"

namespace rulecov {

// The values of a dataset and their ids. Values that share columns get neighbouring ids, so that
// a bitset over one column's values is short. The ids depend only on the dataset's content.
class Dictionary {
 public:
  Dictionary() = default;
  // Takes the values that the tables of `source` use. `ids` receives, for each id of
  // `source.values`, the id it has here.
  Dictionary(const DataSource& source, std::vector<ValueId>& ids);

  std::optional<ValueId> Find(ValueView value) const;
  // A symbol's text lives as long as the dictionary.
  ValueView ValueOf(ValueId id) const;
  uint32_t size() const { return static_cast<uint32_t>(ids_.size()); }
  size_t bytes() const;

  // The values in ascending order: signed numbers, larger unsigned ones, symbols.
  const std::vector<int64_t>& signed_numbers() const { return signed_; }
  const std::vector<uint64_t>& unsigned_numbers() const { return unsigned_; }
  const std::vector<std::string>& symbols() const { return symbols_; }
  // The id of each, in that same order.
  const std::vector<ValueId>& ids() const { return ids_; }

 private:
  std::vector<int64_t> signed_;
  std::vector<uint64_t> unsigned_;
  std::vector<std::string> symbols_;
  std::vector<ValueId> ids_;
  std::vector<uint32_t> ranks_;  // By id: its place in `ids_`.
};

}  // namespace rulecov
