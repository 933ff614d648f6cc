#pragma once

#include <span>
#include <variant>

#include "absl/functional/function_ref.h"
#include "core/cpu/distinct_values.h"
#include "core/cpu/sweeper.h"
#include "core/plan/listing.h"

// How listed tuples reach their user. They come in blocks, each in the form in which the engine
// found it, so that counting them need not spell them out. No tuple comes twice. A block is valid
// only during the call that gives it, and its columns are those of the ListStep.
namespace rulecov {

// Every combination of the columns' values. With no columns, that is the one empty tuple.
struct AllCombinations {
  std::span<const ListStep::Column> columns;
};

// One first value, with each second value that all operands hold.
struct PairRow {
  ValueId first;
  const Conjunction& seconds;
};

// One first value, with each of some second values.
struct PairGroup {
  ValueId first;
  const DistinctValues& seconds;
};

// Up to 64 first values. Each entry is a second value, paired with those of its lanes that are also
// in `lanes`.
struct SweptPairs {
  std::span<const ValueId> firsts;
  Word lanes;
  std::span<const Sweeper::Entry> seconds;
  // Of `wanted` lanes, the entries that a binary relation pairs with their lane. It ends the life
  // of `seconds`.
  absl::FunctionRef<std::span<const Sweeper::Entry>(const IndexView& pairs, Word wanted)> paired_in;
};

// Whole tuples of three or more columns, one after another.
struct WideTuples {
  std::span<const ValueId> cells;
};

using TupleBlock = std::variant<AllCombinations, PairRow, PairGroup, SweptPairs, WideTuples>;

class TupleSink {
 public:
  // Takes a block, and says whether it wants more.
  using Receiver = absl::FunctionRef<bool(const TupleBlock&)>;

  virtual ~TupleSink() = default;

  // Comes before the blocks. A listing that gives up starts over, and all earlier blocks are void.
  virtual void Start(const ListStep& step) = 0;
  // Calls `produce` with the receiver for one thread's part. Several threads call it at once.
  virtual void ReceivePart(absl::FunctionRef<void(Receiver)> produce) = 0;
};

// Calls `visit` with each tuple of a block that has `arity` columns.
void ForEachTuple(const TupleBlock& block, size_t arity,
                  absl::FunctionRef<void(std::span<const ValueId>)> visit);

}  // namespace rulecov
