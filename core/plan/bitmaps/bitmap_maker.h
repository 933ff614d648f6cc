#pragma once

#include <array>
#include <span>

#include "core/plan/bitmaps/node_store.h"
#include "core/plan/cost.h"

namespace rulecov {

using Windows = std::array<Window, kMaxDimensions>;

// The dimensions of a bitmap.
struct Layout {
  uint32_t arity = 0;
  uint32_t lane_dimension = 0;
  Windows windows;

  static Layout OfSet(Window window) { return {1, 0, {window}}; }
  static Layout Of(const Node& node, uint32_t lane_dimension);

  // With the widest dimension as its lanes, which takes the fewest words.
  Layout WithWidestLanes() const;
  double rows() const;
  double words() const { return rows() * WordCount(windows[lane_dimension]); }
};

// A semi-join: the rows of a relation node whose dimensions lie in their sets, projected.
struct SemiJoin {
  const Node* rows;
  std::array<const Node*, kMaxAtomArity> sets{};  // By dimension; null for any value.
  uint32_t kept_count = 0;
  std::array<uint8_t, kMaxDimensions> kept{};  // The dimensions of the result.
};

// Gives the executor the steps that make bitmaps, and says what they would cost. Results that have
// a ShortKey or a place in Node::with_lanes are remembered here; callers remember the rest.
class BitmapMaker {
 public:
  BitmapMaker(Executor& executor, NodeStore& store) : executor_(executor), store_(store) {}

  // Every id of the window.
  const Node* Filled(Window window);
  // The part within the window of a bitset from id 0 on.
  const Node* Copy(Window window, std::span<const Word> words);
  const Node* And(const Node* first, const Node* second);
  // `result` if `set` has a member, and otherwise nothing.
  const Node* IfAny(const Node* set, const Node* result);

  // A listable node as a bitmap with the given lanes.
  const Node* WithLanes(const Node* node, uint32_t lane_dimension) {
    return node->with_lanes[lane_dimension] != nullptr ? node->with_lanes[lane_dimension]
                                                       : MakeLanes(node, lane_dimension);
  }
  static Cost CostWithLanes(const Node& node, uint32_t lane_dimension);
  // A listable node as a bitmap with whichever lanes are at hand.
  const Node* AsBitmap(const Node* node) { return WithLanes(node, HandiestLaneDimension(*node)); }
  static Cost CostAsBitmap(const Node& node) {
    return CostWithLanes(node, HandiestLaneDimension(node));
  }

  // The part of a node that is not listable which lies within `layout`.
  const Node* Restrict(const Node& node, const Layout& layout);

  // The values of one dimension of a relation node.
  const Node* Column(const Node* rows, uint32_t dimension);

  const Node* Run(const SemiJoin& join);
  static Cost CostOf(const SemiJoin& join);

  // For the stages that build their own steps. Start allocates the bitmap; Finish runs `step` into
  // it after every node in `inputs`.
  Node Start(const Layout& layout);
  template <typename Step>
  const Node* Finish(Node& node, Step& step, std::span<const Node* const> inputs, double work) {
    for (const Node* input : inputs) node.wave = std::max(node.wave, input->wave + 1);
    step.out = node.bitmap;
    work_done_ += work;
    executor_.Run(step, {node.wave, work});
    return store_.AddBitmap(node);
  }

  // The estimated work of all steps so far.
  double work_done() const { return work_done_; }

 private:
  static uint32_t HandiestLaneDimension(const Node& node);
  const Node* MakeLanes(const Node* node, uint32_t lane_dimension);
  const Node* ScanRows(const Node& node, const Layout& layout, bool complement);

  Executor& executor_;
  NodeStore& store_;
  double work_done_ = 0;
};

double GatherWork(const Layout& out);

}  // namespace rulecov
