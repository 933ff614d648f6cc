#include "core/cpu/tuple_sink.h"

#include <array>

namespace rulecov {
namespace {

struct TupleSpeller {
  void operator()(const AllCombinations& block, size_t column = 0) {
    if (column == arity) return visit(std::span(tuple).first(arity));
    ForEachMember(block.columns[column].values, [&](ValueId value) {
      tuple[column] = value;
      (*this)(block, column + 1);
    });
  }

  void operator()(const PairRow& block) const {
    for (uint32_t word = 0; word < block.seconds.word_count; ++word) {
      for (const uint32_t bit : BitsOf(block.seconds.At(word))) {
        visit(std::array{block.first, (block.seconds.first_word + word) * kWordBits + bit});
      }
    }
  }

  void operator()(const PairGroup& block) const {
    for (const ValueId second : block.seconds.list()) visit(std::array{block.first, second});
  }

  void operator()(const SweptPairs& block) const {
    for (const Sweeper::Entry& second : block.seconds) {
      for (const uint32_t lane : BitsOf(second.lanes & block.lanes)) {
        visit(std::array{block.firsts[lane], second.value});
      }
    }
  }

  void operator()(const WideTuples& block) const {
    for (size_t at = 0; at < block.cells.size(); at += arity) visit(block.cells.subspan(at, arity));
  }

  size_t arity;
  absl::FunctionRef<void(std::span<const ValueId>)> visit;
  std::array<ValueId, kMaxHeadArity> tuple{};
};

}  // namespace

void ForEachTuple(const TupleBlock& block, size_t arity,
                  absl::FunctionRef<void(std::span<const ValueId>)> visit) {
  std::visit(TupleSpeller{arity, visit}, block);
}

}  // namespace rulecov
