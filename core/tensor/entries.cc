#include "core/tensor/entries.h"

#include <algorithm>
#include <compare>

#include "core/base/require.h"
#include "core/base/status_macros.h"
#include "core/tensor/elements.h"

namespace rulecov {
namespace {

using Coordinates = std::vector<std::vector<uint64_t>>;

std::strong_ordering CompareEntries(const Coordinates& coordinates, size_t a, size_t b) {
  for (const auto& column : coordinates) {
    if (column[a] != column[b]) return column[a] <=> column[b];
  }
  return std::strong_ordering::equal;
}

// The first entry that does not come after the one before it, or the number of entries.
size_t FirstUnordered(const Entries& entries) {
  for (size_t n = 1; n < entries.size(); ++n) {
    if (std::is_gteq(CompareEntries(entries.coordinates, n - 1, n))) return n;
  }
  return entries.size();
}

absl::Status RefuseEntry(const Entries& entries, size_t n, const std::string& cause) {
  Extents place;
  for (const auto& column : entries.coordinates) place.push_back(column[n]);
  return Refuse(reason::kInvalidTensorData,
                absl::StrCat("the entry at ", ExtentsText(place), " ", cause));
}

absl::Status ReadCoo(const layout::Coo& coo, const Indices& indices, Entries& entries) {
  const size_t rank = entries.coordinates.size();
  for (size_t k = 0; k < rank; ++k) {
    for (size_t n = 0; n < entries.size(); ++n) entries.coordinates[k][n] = indices[n * rank + k];
  }
  if (!coo.is_sorted) SortEntries(entries);
  const size_t n = FirstUnordered(entries);
  if (n == entries.size()) return absl::OkStatus();
  return RefuseEntry(entries, n, coo.is_sorted ? "is repeated or out of order" : "is repeated");
}

// One level of a compressed tensor: node q has the children [pointers[q], pointers[q + 1]).
struct CompressedLevel {
  Indices pointers;
  Indices coordinates;
  uint64_t parents;
  uint64_t children;
};

// Writes to `column` the coordinate of the child that each entry lies under, and moves `nodes`
// from those children up to their parents. `nodes` ascends.
absl::Status ClimbLevel(const CompressedLevel& level, std::vector<uint64_t>& nodes,
                        std::vector<uint64_t>& column) {
  RULECOV_RETURN_IF_ERROR(CheckPointers(level.pointers, level.parents, level.children));
  size_t n = 0;
  uint64_t child = 0;
  for (uint64_t parent = 0; parent < level.parents; ++parent) {
    std::optional<uint64_t> previous;
    for (const uint64_t end = level.pointers[parent + 1]; child < end; ++child) {
      const uint64_t coordinate = level.coordinates[child];
      if (previous >= coordinate) {
        return Refuse(reason::kInvalidTensorData, absl::StrCat("the coordinates of slice ", parent,
                                                               " are repeated or out of order"));
      }
      previous = coordinate;
      for (; n < nodes.size() && nodes[n] == child; ++n) {
        column[n] = coordinate;
        nodes[n] = parent;
      }
    }
  }
  return absl::OkStatus();
}

// `indices` are the buffers after the values.
absl::Status ReadCompressed(const Tensor& tensor, const std::vector<Indices>& indices,
                            Entries& entries) {
  const auto* csf = tensor.layout.As<layout::Csf>();
  const size_t top =
      csf != nullptr ? csf->mode_order[0] : tensor.layout.As<layout::Csc>() != nullptr;
  // The top dimension's column is the last to be filled, so until then it tracks the nodes.
  std::vector<uint64_t>& nodes = entries.coordinates[top];
  for (size_t n = 0; n < nodes.size(); ++n) nodes[n] = n;
  if (csf == nullptr) {
    return ClimbLevel({indices[1], indices[0], tensor.shape[top], entries.size()}, nodes,
                      entries.coordinates[1 - top]);
  }
  uint64_t children = entries.size();
  for (size_t level = csf->mode_order.size(); level-- > 0;) {
    const uint64_t parents = level == 0 ? 1 : indices[2 * level - 1].size();
    std::vector<uint64_t> column(entries.size());
    RULECOV_RETURN_IF_ERROR(
        ClimbLevel({indices[2 * level], indices[2 * level + 1], parents, children}, nodes, column));
    entries.coordinates[csf->mode_order[level]] = std::move(column);
    children = parents;
  }
  return absl::OkStatus();
}

absl::StatusOr<Entries> ReadStoredEntries(const Tensor& tensor, DataCursor& data) {
  Entries entries;
  entries.values.resize(EntryCount(tensor.layout));
  entries.coordinates.resize(tensor.shape.size());
  for (auto& column : entries.coordinates) column.resize(entries.size());
  Elements{tensor.type, data.Take(tensor.buffer_sizes[0]).data()}.Read(0, 1, entries.values);
  std::vector<Indices> indices;
  for (const uint64_t size : std::span(tensor.buffer_sizes).subspan(1)) {
    indices.emplace_back(tensor.index_type, data.Take(size));
  }
  const auto* coo = tensor.layout.As<layout::Coo>();
  RULECOV_RETURN_IF_ERROR(coo != nullptr ? ReadCoo(*coo, indices[0], entries)
                                         : ReadCompressed(tensor, indices, entries));
  for (size_t n = 0; n < entries.size(); ++n) {
    if (entries.values[n] == 0) {
      return RefuseEntry(entries, n, "stores a zero, so whether it is a tuple is ambiguous");
    }
    for (size_t k = 0; k < tensor.shape.size(); ++k) {
      if (entries.coordinates[k][n] < tensor.shape[k]) continue;
      return RefuseEntry(entries, n, "lies outside shape " + ExtentsText(tensor.shape));
    }
  }
  return entries;
}

// Sums the entries that share their coordinates, and drops those that come to zero.
absl::Status SumRepeatedEntries(ScalarType type, Entries& entries) {
  SortEntries(entries);
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < entries.size(); first = end) {
    int64_t sum = 0;
    for (; end < entries.size() && std::is_eq(CompareEntries(entries.coordinates, first, end));
         ++end) {
      RULECOV_RETURN_IF_ERROR(AddElement(type, entries.values[end], sum));
    }
    if (sum == 0) continue;
    for (auto& column : entries.coordinates) column[kept] = column[first];
    entries.values[kept++] = sum;
  }
  for (auto& column : entries.coordinates) column.resize(kept);
  entries.values.resize(kept);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Entries> ReadEntries(const Tensor& tensor, DataCursor& data) {
  RULECOV_REQUIRE(CheckTensor(tensor).ok() && IsSparse(tensor));
  const auto* composite = tensor.layout.As<layout::Composite>();
  if (composite == nullptr) return ReadStoredEntries(tensor, data);
  Entries united{Coordinates(tensor.shape.size())};
  for (const Tensor& member : tensor.members) {
    RULECOV_ASSIGN_OR_RETURN(const Entries part, ReadEntries(member, data));
    for (size_t k = 0; k < tensor.shape.size(); ++k) {
      for (const uint64_t coordinate : part.coordinates[k]) {
        united.coordinates[k].push_back(coordinate + member.shard->offset[k]);
      }
    }
    united.values.append_range(part.values);
  }
  if (composite->combine == layout::Combine::kAdd) {
    RULECOV_RETURN_IF_ERROR(SumRepeatedEntries(tensor.type, united));
  }
  return united;
}

void SortEntries(Entries& entries) {
  if (FirstUnordered(entries) == entries.size()) return;
  // The leading coordinate travels with each entry's number, so most comparisons stay in cache.
  std::vector<std::pair<uint64_t, size_t>> order(entries.size());
  for (size_t n = 0; n < order.size(); ++n) order[n] = {entries.coordinates[0][n], n};
  std::ranges::sort(order, [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    const auto ordering = CompareEntries(entries.coordinates, a.second, b.second);
    return std::is_eq(ordering) ? a.second < b.second : std::is_lt(ordering);
  });
  const auto permute = [&]<typename T>(std::vector<T>& column) {
    std::vector<T> sorted(column.size());
    for (size_t n = 0; n < order.size(); ++n) sorted[n] = column[order[n].second];
    column = std::move(sorted);
  };
  for (auto& column : entries.coordinates) permute(column);
  permute(entries.values);
}

}  // namespace rulecov
