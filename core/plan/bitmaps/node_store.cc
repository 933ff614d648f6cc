#include "core/plan/bitmaps/node_store.h"

#include <algorithm>
#include <cstring>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "core/plan/cost.h"

namespace rulecov {
namespace {

// Larger bitmaps seldom repeat, and hashing them would cost about as much as making them.
constexpr size_t kMaxComparedWords = 4096;

// Narrows a set that is not empty to the window from its first member to its last.
void TrimSet(BitmapView& set) {
  uint32_t first = 0;
  uint32_t last = set.row_words - 1;
  while (set.words[first] == 0) ++first;
  while (set.words[last] == 0) --last;
  const uint32_t base = FirstWord(set.windows[0]);
  const ValueId low = (base + first) * kWordBits + std::countr_zero(set.words[first]);
  const ValueId end = (base + last + 1) * kWordBits - std::countl_zero(set.words[last]);
  set.windows[0] = {low, end - low};
  set.row_words = last - first + 1;
  if (first > 0) std::memmove(set.words, set.words + first, set.row_words * sizeof(Word));
}

size_t WidestWindow(const Relation& relation) {
  uint32_t widest = 0;
  for (uint32_t i = 0; i < relation.arity(); ++i) {
    widest = std::max(widest, relation.stats(i).window.size);
  }
  return widest;
}

}  // namespace

// Tries the rows that hold the constant whose column has the most distinct values.
const Relation& NodeStore::Select(const Relation& relation, std::span<const Argument> arguments,
                                  uint32_t arity) {
  uint32_t leading = 0;
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    if (IsConstant(arguments[i]) &&
        (!IsConstant(arguments[leading]) ||
         relation.stats(i).distinct > relation.stats(leading).distinct)) {
      leading = i;
    }
  }
  const IndexView& index =
      HostIndex(relation, std::span<const uint8_t>(OrderLedBy(leading)).first(relation.arity()))
          .view();
  const RowRange range = IsConstant(arguments[leading]) ? index.Find(ConstantOf(arguments[leading]))
                                                        : RowRange{0, index.rows};
  // Growing vectors hold up to twice their size.
  const Charge for_rows(executor_.memory(), 2 * sizeof(ValueId) * arity * range.size());
  Rows selected;
  std::array<ValueId, 2 * kMaxAtomArity> values{};
  for (uint32_t row = range.begin; row < range.end; ++row) {
    uint32_t bound = 0;
    bool matches = true;
    for (uint32_t i = 0; i < arguments.size() && matches; ++i) {
      const ValueId value = index.column(Relation::ColumnIn(leading, i))[row];
      if (IsConstant(arguments[i])) {
        matches = value == ConstantOf(arguments[i]);
      } else if ((bound >> arguments[i] & 1) != 0) {
        matches = value == values[arguments[i]];
      } else {
        values[arguments[i]] = value;
        bound |= 1U << arguments[i];
      }
    }
    if (matches) selected.Append(std::span(values).first(arity));
  }
  return Keep(relation, arity, std::move(selected));
}

bool NodeStore::Content::operator==(const Content& other) const {
  if (hash != other.hash) return false;
  const BitmapView& mine = node->bitmap;
  const BitmapView& theirs = other.node->bitmap;
  return node->over_examples == other.node->over_examples && mine.dimensions == theirs.dimensions &&
         mine.lane_dimension == theirs.lane_dimension &&
         std::ranges::equal(mine.windows, theirs.windows) &&
         std::equal(mine.words, mine.words + mine.word_count(), theirs.words);
}

Node* NodeStore::Add(const Node& node) {
  Node* added = std::construct_at(arena_.Allocate<Node>(1), node);
  added->id = ++node_count_;
  if (added->is_bitmap()) added->with_lanes[added->bitmap.lane_dimension] = added;
  return added;
}

const Node* NodeStore::AddBitmap(Node& node) {
  BitmapView& bitmap = node.bitmap;
  const std::optional<uint64_t> ones = executor_.interrupted() ? 0 : executor_.Inspect(bitmap);
  if (!ones) {
    node.size = std::max(node.size, 1.0F);
    node.size_is_exact = false;
    return Add(node);
  }
  if (*ones == 0) {
    executor_.Shrink(bitmap.words, 0);
    return empty_;
  }
  node.size = static_cast<float>(*ones);
  node.walk = 0;
  if (bitmap.dimensions == 1) TrimSet(bitmap);
  const size_t words = bitmap.word_count();
  if (words > kMaxComparedWords) {
    executor_.Shrink(bitmap.words, words);
    return Add(node);
  }
  const size_t hash = absl::HashOf(absl::MakeConstSpan(bitmap.words, words), bitmap.lanes().first);
  if (const auto same = contents_.find(Content{&node, hash}); same != contents_.end()) {
    executor_.Shrink(bitmap.words, 0);
    executor_.NoteDuplicate(same->node->bitmap.words);
    return same->node;
  }
  executor_.Shrink(bitmap.words, words);
  const Node* added = Add(node);
  charge_.MakeRoomIn(contents_);
  contents_.insert({added, hash});
  return added;
}

const Node* NodeStore::AddRows(const Relation& relation, Node node) {
  node.kind = Node::Kind::kRows;
  node.arity = static_cast<uint8_t>(relation.arity());
  node.size = static_cast<float>(relation.rows());
  node.relation = &relation;
  node.is_sparse = node.arity > 1 && IsSparse(node.cells() / kWordBits, node.size);
  Node* added = Add(node);
  if (added->origin == nullptr) added->origin = added;
  return added;
}

const Node* NodeStore::Selection(const Relation& relation, std::span<const Argument> arguments,
                                 bool negated) {
  std::array<uint32_t, 3 + kMaxAtomArity> words{static_cast<uint32_t>(Operation::kSelection),
                                                relation.id(), negated ? 1U : 0U};
  std::ranges::copy(arguments, words.begin() + 3);
  const LongKey key(words.data(), 3 + arguments.size());
  if (const Node* known = Find(key)) return known;
  Node node{.negated = negated, .origin = Stored(relation), .origin_columns = 0};
  uint32_t arity = 0;
  for (uint64_t column = 0; column < arguments.size(); ++column) {
    if (arguments[column] == arity) node.origin_columns |= column << 4 * arity++;
  }
  if (arity == relation.arity()) return Remember(key, AddRows(relation, node));
  return Remember(key, AddRows(Select(relation, arguments, arity), node));
}

template <typename Predicate>
const Node* NodeStore::Where(const Node& node, Predicate keeps_row) {
  const Relation& relation = *node.relation;
  const Charge for_rows(executor_.memory(), sizeof(ValueId) * (1 + node.arity) * relation.rows());
  std::vector<uint32_t> kept;
  kept.reserve(relation.rows());
  for (uint32_t row = 0; row < relation.rows(); ++row) {
    if (keeps_row(row)) kept.push_back(row);
  }
  if (kept.size() == relation.rows()) return &node;
  Rows rows{{node.arity, kept}, kept.size()};
  for (uint32_t i = 0; i < node.arity; ++i) {
    for (ValueId& cell : rows.columns[i]) cell = relation.column(i)[cell];
  }
  return AddRows(Keep(relation, node.arity, std::move(rows)),
                 {.origin = node.origin, .origin_columns = node.origin_columns});
}

const Node* NodeStore::WhereUnequal(const Node& node, uint32_t first, uint32_t second) {
  const ShortKey key(Operation::kUnequal, 1U << first | 1U << second, node.id);
  if (const Node* known = Find(key)) return known;
  const std::span left = node.relation->column(first);
  const std::span right = node.relation->column(second);
  return Remember(key, Where(node, [&](uint32_t row) { return left[row] != right[row]; }));
}

ShortKey NodeStore::KeyOfWhereHolds(const Factor& rows, const Factor& test) {
  uint32_t dimensions = 0;
  for (const uint8_t variable : test.arguments()) {
    dimensions = dimensions * kMaxAtomArity + rows.DimensionOf(variable);
  }
  return {Operation::kHolds, 0, rows.node->id, test.node->id, dimensions};
}

const Node* NodeStore::WhereHolds(const Factor& rows, const Factor& test) {
  const ShortKey key = KeyOfWhereHolds(rows, test);
  if (const Node* known = Find(key)) return known;
  // With an index in the order of the rows, the lookups run through it from start to end.
  const std::span indexes = test.node->relation->indexes();
  const uint32_t leading =
      test.Has(rows.list[0]) && indexes.size() > 1 ? test.DimensionOf(rows.list[0]) : 0;
  const IndexView& index = indexes[leading].view();
  absl::InlinedVector<const ValueId*, kMaxTestArity> columns(test.node->arity);
  for (uint32_t i = 0; i < columns.size(); ++i) {
    columns[Relation::ColumnIn(leading, i)] =
        rows.node->relation->column(rows.DimensionOf(test.list[i])).data();
  }
  const auto holds = [&](uint32_t row) {
    RowRange range = index.Find(columns[0][row]);
    for (uint32_t i = 1; i < columns.size(); ++i) range = index.Narrow(range, i, columns[i][row]);
    return range.empty() == test.node->negated;
  };
  return Remember(key, Where(*rows.node, holds));
}

const Relation& NodeStore::Keep(const Relation& origin, uint32_t arity, Rows rows) {
  const size_t peak = Relation::FootprintOf(arity, rows.count, WidestWindow(origin)).peak();
  charge_.Add(peak);
  const Relation& kept = selections_.emplace_back(origin.id(), arity, std::move(rows));
  charge_.Subtract(peak - kept.bytes());
  return kept;
}

const Index& NodeStore::HostIndex(const Relation& relation, std::span<const uint8_t> order) {
  if (order[0] < relation.indexes().size() &&
      std::equal(order.begin(), order.end(), OrderLedBy(order[0]).begin())) {
    return relation.indexes()[order[0]];
  }
  uint64_t packed_order = 0;
  absl::InlinedVector<const ValueId*, kMaxAtomArity> columns;
  for (const uint8_t dimension : order) {
    packed_order = packed_order * kMaxAtomArity + dimension;
    columns.push_back(relation.column(dimension).data());
  }
  const std::tuple key(&relation, packed_order, order.size());
  if (const auto known = indexes_.find(key); known != indexes_.end()) return known->second;
  const size_t peak =
      Index::FootprintOf(order.size(), relation.rows(), WidestWindow(relation)).peak();
  charge_.Add(peak);
  charge_.MakeRoomIn(indexes_);
  const Index& index = indexes_.try_emplace(key, columns, relation.rows()).first->second;
  charge_.Subtract(peak - index.bytes());
  return index;
}

IndexView NodeStore::IndexOf(const Node& node, std::span<const uint8_t> order) {
  const Index& index = HostIndex(*node.relation, order);
  IndexView view = index.view();
  view.block = executor_.Place(index.block(), 0);
  return view;
}

const Node* NodeStore::Remember(const ShortKey& key, const Node* node) {
  if (executor_.interrupted()) return node;
  charge_.MakeRoomIn(short_results_);
  short_results_.emplace(key, node);
  return node;
}

const Node* NodeStore::Remember(LongKey key, const Node* node) {
  if (executor_.interrupted()) return node;
  auto* copy = arena_.Allocate<uint32_t>(key.size());
  std::ranges::copy(key, copy);
  charge_.MakeRoomIn(long_results_);
  long_results_.emplace(LongKey(copy, key.size()), node);
  return node;
}

}  // namespace rulecov
