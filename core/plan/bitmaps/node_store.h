#pragma once

#include <array>
#include <deque>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/types/span.h"
#include "core/base/arena.h"
#include "core/plan/bitmaps/cache_lookups.h"
#include "core/plan/bitmaps/node.h"
#include "core/plan/executor.h"

namespace rulecov {

enum class Operation : uint32_t {
  kAnd,
  kAny,
  kColumn,
  kComparison,
  kEliminate,
  kFilled,
  kFold,
  kHolds,
  kLift,
  kRestrict,
  kSelection,
  kUnequal,
  kValues,
  kWalk,
};

// Names the result of an operation on at most three nodes.
struct ShortKey {
  ShortKey(Operation operation, uint32_t detail, uint32_t first, uint32_t second = 0,
           uint32_t third = 0)
      : high(uint64_t{first} << 32 | detail << 4 | static_cast<uint32_t>(operation)),
        low(uint64_t{second} << 32 | third) {}

  friend bool operator==(const ShortKey&, const ShortKey&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const ShortKey& key) {
    return H::combine(std::move(state), key.high, key.low);
  }

  uint64_t high;
  uint64_t low;
};

// Names any other result: an Operation, then whatever decides the result.
using LongKey = absl::Span<const uint32_t>;

// The columns of a relation's index for one leading column, and further entries up to the bound.
inline std::array<uint8_t, kMaxAtomArity> OrderLedBy(uint32_t leading) {
  std::array<uint8_t, kMaxAtomArity> order{static_cast<uint8_t>(leading)};
  for (uint32_t i = 1; i < kMaxAtomArity; ++i) order[i] = i <= leading ? i - 1 : i;
  return order;
}

// Owns the nodes of one planner and remembers which operation gave which. Bitmaps with equal
// content become one node, so bodies that differ in form but not in meaning share their later work.
class NodeStore {
 public:
  explicit NodeStore(Executor& executor) : executor_(executor), empty_(Add({})) {}

  // Stands for every bitmap that has no tuples, whatever its arity.
  const Node* empty() const { return empty_; }

  Node* Add(const Node& node);
  // Adds the bitmap that the executor allocated last and has just been given a step for. After an
  // interruption the result is empty(), which ends the planning of any rule.
  const Node* AddBitmap(Node& node);

  const Node* Stored(const Relation& relation) {
    if (relation.id() >= stored_.size()) stored_.resize(relation.id() + 1);
    const Node*& node = stored_[relation.id()];
    if (node == nullptr) node = AddRows(relation, {});
    return node;
  }

  // In a selection, an argument is a constant, the number of a dimension of the result or, from
  // kFirstLocal on, a variable that is projected away. Dimensions first appear in ascending order.
  static constexpr Argument kFirstLocal = kMaxAtomArity;
  const Node* Selection(const Relation& relation, std::span<const Argument> arguments,
                        bool negated);

  // The rows of a relation node that differ in two of its dimensions.
  const Node* WhereUnequal(const Node& node, uint32_t first, uint32_t second);

  // The rows of one relation factor for which another holds, whose variables are among its own.
  static constexpr uint32_t kMaxTestArity = 8;
  const Node* WhereHolds(const Factor& rows, const Factor& test);
  static ShortKey KeyOfWhereHolds(const Factor& rows, const Factor& test);

  // An index of a relation node whose column i is dimension `order[i]`, where steps run. It may
  // lack the other dimensions.
  IndexView IndexOf(const Node& node, std::span<const uint8_t> order);

  // These return null for a result that is not known.
  const Node* Find(const ShortKey& key) { return Lookup(short_results_, key); }
  const Node* Find(LongKey key) { return Lookup(long_results_, key); }
  bool Has(const ShortKey& key) const { return short_results_.contains(key); }
  // These return `node`, and keep nothing after an interruption.
  const Node* Remember(const ShortKey& key, const Node* node);
  const Node* Remember(LongKey key, const Node* node);

  CacheLookups TakeLookups() { return std::exchange(lookups_, {}); }

 private:
  struct Content {
    const Node* node;
    size_t hash;

    bool operator==(const Content& other) const;
    template <typename H>
    friend H AbslHashValue(H state, const Content& content) {
      return H::combine(std::move(state), content.hash);
    }
  };

  template <typename Map, typename Key>
  const Node* Lookup(const Map& results, const Key& key) {
    const auto found = results.find(key);
    ++(found == results.end() ? lookups_.misses : lookups_.hits);
    return found == results.end() ? nullptr : found->second;
  }

  // Completes `node`, whose origin is itself unless it names one.
  const Node* AddRows(const Relation& relation, Node node);
  const Index& HostIndex(const Relation& relation, std::span<const uint8_t> order);
  const Relation& Select(const Relation& relation, std::span<const Argument> arguments,
                         uint32_t arity);
  template <typename Predicate>
  const Node* Where(const Node& node, Predicate keeps_row);
  const Relation& Keep(const Relation& origin, uint32_t arity, Rows rows);

  Executor& executor_;
  Arena arena_{executor_.memory()};
  Charge charge_{executor_.memory()};  // For the hash tables, selections and indexes.
  uint32_t node_count_ = 0;
  const Node* empty_;
  std::pmr::vector<const Node*> stored_{&executor_.memory()};
  absl::flat_hash_set<Content> contents_;
  absl::flat_hash_map<ShortKey, const Node*> short_results_;
  absl::flat_hash_map<LongKey, const Node*> long_results_;
  std::deque<Relation> selections_;
  absl::node_hash_map<std::tuple<const Relation*, uint64_t, size_t>, Index> indexes_;
  CacheLookups lookups_;
};

}  // namespace rulecov
