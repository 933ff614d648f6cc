#pragma once

#include <array>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/plan/bitmaps/bitmap_maker.h"
#include "core/store/example_set.h"

namespace rulecov {

// The bitmaps that tie one example set to a planner's other bitmaps. Sets are made on first use.
class ExampleBitmaps {
 public:
  ExampleBitmaps(const ExampleSet& examples, Executor& executor, NodeStore& store,
                 BitmapMaker& bitmaps)
      : examples_(examples), executor_(executor), store_(store), bitmaps_(bitmaps) {}

  const ExampleSet& examples() const { return examples_; }
  // Stands for the example set in cache keys.
  uint32_t id() const { return id_; }
  Window window() const { return {0, examples_.size()}; }
  // The example columns, where steps run.
  const ValueId* block() { return executor_.Place(examples_.block(), examples_.serial()); }

  const Node* All() {
    return Cached(all_, [&] { return bitmaps_.Filled(window()); });
  }
  // The numbers of the positives or of the negatives.
  const Node* Side(bool positive);
  // The values at one head position.
  const Node* Values(uint32_t position);
  // The same, of the examples in one set.
  const Node* Values(uint32_t position, const Node* numbers);

  // Of some head positions, the one with the fewest values.
  uint32_t NarrowestHead(VariableMask positions) const;

  // With one argument and no example twice, an example's value can stand for its number.
  bool values_identify_examples() const {
    return examples_.arity() == 1 && examples_.stats(0).distinct == examples_.size();
  }
  const Node* SideValues(bool positive);

  // Moves a listable factor from its head variables onto the examples' lanes.
  //   in(A,V0,V1)  ->  out(A,example)
  Factor Lift(const Factor& factor);
  Cost CostOfLift(const Factor& factor);

  // Examples that agree on some head positions need one walk between them: that of the first.
  const Node* FirstOfEachProjection(VariableMask positions);
  // Gives each example the bit that `set` has for the first one with its projection.
  const Node* SpreadOverProjections(const Node* set, VariableMask positions);

 private:
  struct Projection {
    std::vector<uint32_t> firsts;  // By example, padded to whole words.
    const Node* first_set = nullptr;
  };

  template <typename Make>
  const Node* Cached(const Node*& slot, Make make) {
    if (slot != nullptr) return slot;
    const Node* node = make();
    if (!executor_.interrupted()) slot = node;
    return node;
  }

  ShortKey LiftKey(const Factor& factor) const;
  Layout LiftedLayout(const Factor& factor) const;
  const Node* GatherOntoExamples(const Factor& factor);
  // Scans the (value, example) rows of one head position into a set of the other column.
  const Node* ScanColumn(uint32_t position, const Node* values, const Node* numbers);
  Projection& ProjectionOf(VariableMask positions);

  const ExampleSet& examples_;
  Executor& executor_;
  NodeStore& store_;
  BitmapMaker& bitmaps_;
  Charge charge_{executor_.memory()};
  uint32_t id_ = store_.Add({})->id;
  const Node* all_ = nullptr;
  std::array<const Node*, 2> sides_{};
  std::array<const Node*, 2> side_values_{};
  std::array<const Node*, kMaxHeadArity> values_{};
  absl::node_hash_map<VariableMask, Projection> projections_;
};

}  // namespace rulecov
