#include "core/store/dictionary.h"

#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

#include "core/base/require.h"

namespace rulecov {
namespace {

constexpr uint32_t kNoGroup = std::numeric_limits<uint32_t>::max();

struct SourceColumn {
  std::vector<ValueId> distinct;
  bool unary;
};

std::vector<SourceColumn> DistinctColumns(const DataSource& source) {
  std::vector<SourceColumn> columns;
  std::vector<bool> seen(source.values.size());
  const auto add = [&](const Rows& rows) {
    if (rows.count == 0) return;
    for (const auto& cells : rows.columns) {
      SourceColumn column{{}, rows.columns.size() == 1};
      for (const ValueId id : cells) {
        if (!seen[id]) column.distinct.push_back(id);
        seen[id] = true;
      }
      for (const ValueId id : column.distinct) seen[id] = false;
      columns.push_back(std::move(column));
    }
  };
  for (const auto& [signature, rows] : source.relations) add(rows);
  for (const auto& [signature, examples] : source.examples) {
    add(examples.positives);
    add(examples.negatives);
  }
  return columns;
}

// Puts each used value in the group of the narrowest column that holds it, and numbers the groups
// so that columns which share values, directly or not, are neighbours. Unary columns come last:
// they often single out one constant each, and would scatter the columns that joins run over.
std::vector<uint32_t> GroupValues(const DataSource& source) {
  std::vector<SourceColumn> columns = DistinctColumns(source);
  std::ranges::stable_sort(columns, {}, [](const SourceColumn& column) {
    return std::pair(column.unary, column.distinct.size());
  });

  std::vector<uint32_t> parents(columns.size());
  std::ranges::iota(parents, 0);
  std::vector<uint32_t> order = parents;
  const auto root = [&](uint32_t column) {
    while (parents[column] != column) column = parents[column] = parents[parents[column]];
    return column;
  };
  std::vector<uint32_t> groups(source.values.size(), kNoGroup);
  for (uint32_t column = 0; column < columns.size(); ++column) {
    for (const ValueId id : columns[column].distinct) {
      if (groups[id] == kNoGroup) groups[id] = column;
      // Joining under the lower root keeps the result independent of the order of the rows.
      const uint32_t mine = root(column);
      const uint32_t theirs = root(groups[id]);
      parents[std::max(mine, theirs)] = std::min(mine, theirs);
    }
  }

  std::ranges::stable_sort(order, {}, root);
  std::vector<uint32_t> ranks(columns.size());
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  for (uint32_t& group : groups) {
    if (group != kNoGroup) group = ranks[group];
  }
  return groups;
}

// Appends the used values of one kind to `sorted`, and their ids in `values` to `order`.
template <typename Kind, typename Stored>
void TakeSorted(const ValueTable& values, const std::vector<uint32_t>& groups,
                std::vector<Stored>& sorted, std::vector<ValueId>& order) {
  std::vector<std::pair<Kind, ValueId>> entries;
  for (ValueId id = 0; id < values.size(); ++id) {
    const ValueView value = values[id];
    if (groups[id] != kNoGroup && std::holds_alternative<Kind>(value)) {
      entries.emplace_back(std::get<Kind>(value), id);
    }
  }
  tbb::parallel_sort(entries.begin(), entries.end());
  sorted.reserve(entries.size());
  for (const auto& [value, id] : entries) {
    sorted.emplace_back(value);
    order.push_back(id);
  }
}

template <typename Stored, typename Kind>
std::optional<size_t> RankOf(const std::vector<Stored>& sorted, const Kind& value, size_t base) {
  const auto found = std::lower_bound(sorted.begin(), sorted.end(), value);
  if (found == sorted.end() || *found != value) return std::nullopt;
  return base + (found - sorted.begin());
}

}  // namespace

Dictionary::Dictionary(const DataSource& source, std::vector<ValueId>& ids) {
  const std::vector<uint32_t> groups = GroupValues(source);
  std::vector<ValueId> order;
  TakeSorted<int64_t>(source.values, groups, signed_, order);
  TakeSorted<uint64_t>(source.values, groups, unsigned_, order);
  TakeSorted<std::string_view>(source.values, groups, symbols_, order);

  std::vector<ValueId> next_ids;
  for (const ValueId id : order) {
    if (groups[id] >= next_ids.size()) next_ids.resize(groups[id] + 1);
    ++next_ids[groups[id]];
  }
  std::exclusive_scan(next_ids.begin(), next_ids.end(), next_ids.begin(), ValueId{0});
  ids.assign(source.values.size(), 0);
  ids_.reserve(order.size());
  for (const ValueId id : order) ids_.push_back(ids[id] = next_ids[groups[id]]++);
  ranks_.resize(ids_.size());
  for (uint32_t rank = 0; rank < ids_.size(); ++rank) ranks_[ids_[rank]] = rank;
}

std::optional<ValueId> Dictionary::Find(ValueView value) const {
  std::optional<size_t> rank;
  if (const auto* symbol = std::get_if<std::string_view>(&value)) {
    rank = RankOf(symbols_, *symbol, signed_.size() + unsigned_.size());
  } else if (const auto* number = std::get_if<uint64_t>(&value)) {
    rank = RankOf(unsigned_, *number, signed_.size());
  } else {
    rank = RankOf(signed_, std::get<int64_t>(value), 0);
  }
  if (!rank) return std::nullopt;
  return ids_[*rank];
}

ValueView Dictionary::ValueOf(ValueId id) const {
  RULECOV_REQUIRE(id < size());
  size_t rank = ranks_[id];
  if (rank < signed_.size()) return signed_[rank];
  rank -= signed_.size();
  if (rank < unsigned_.size()) return unsigned_[rank];
  return std::string_view(symbols_[rank - unsigned_.size()]);
}

size_t Dictionary::bytes() const {
  size_t total = (signed_.size() + unsigned_.size()) * sizeof(uint64_t) +
                 2 * ids_.size() * sizeof(ValueId) + symbols_.size() * sizeof(std::string);
  for (const std::string& symbol : symbols_) total += symbol.size();
  return total;
}

}  // namespace rulecov
