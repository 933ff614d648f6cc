#pragma once

#include <vector>

#include "core/rule/flat_batch.h"
#include "core/rule/ranking.h"
#include "core/search/extender.h"

namespace rulecov::search {

using DraftBody = std::vector<DraftAtom>;

// Goes through a space shortest first, and hands out the rules that could still enter the top.
// It makes one pass per body size. A pass is depth first over batches: it holds one batch of each
// smaller size, whose counts bound those of their extensions.
class Enumerator {
 public:
  static constexpr size_t kMaxBatch = 8192;

  Enumerator(const Vocabulary& vocabulary, const Ranking& ranking);

  bool done() const { return size_ > vocabulary_.max_body; }

  // Works for a fraction of a millisecond, and returns whether a batch is ready. It has at most
  // `room` rules that were never scored, unless that is 0.
  bool Advance(uint64_t room);
  // Whether the batch is new to the search, or only wanted again for its bounds.
  bool batch_is_new() const { return depth_ == size_; }
  FlatBatch Batch() const;
  // Takes each count of the batch, in any order; then FinishBatch must be called.
  void Record(uint32_t rule, uint64_t positives, uint64_t negatives);
  void FinishBatch();

  const TopRules<DraftBody>& top() const { return top_; }
  uint32_t body_size() const { return std::min(size_, vocabulary_.max_body); }
  uint64_t scored() const { return scored_; }
  uint64_t pruned() const { return pruned_; }

 private:
  // A body: one more atom on a body of the level above.
  struct Node {
    uint32_t parent = 0;
    DraftAtom atom;
    uint8_t variables = 0;
    bool is_scored = false;
    bool is_open = true;     // False if it is kept only to bound the extensions of its siblings.
    uint32_t positives = 0;  // A bound, until it is scored.
    uint32_t negatives = 0;
  };

  struct Level {
    explicit Level(const Vocabulary& vocabulary) : extender(vocabulary) {}

    std::vector<Node> nodes;  // In ascending order of parent, then atom.
    // What is left to extend of the level above.
    uint32_t next_parent = 0;
    Extender extender;
    DraftBody body;                  // The current parent's, and room for one more atom.
    std::span<const Node> siblings;  // Of the current parent.
    uint32_t missing_head = 0;       // The head variables that it lacks.
  };

  void StartPass();
  bool OpenNextParent();
  void Consider(const DraftAtom& atom);
  Merit BoundOf(uint64_t positives) const;
  bool Prunes(uint64_t positives);
  void ReadBody(uint32_t depth, uint32_t node, DraftBody& body) const;

  const Vocabulary& vocabulary_;
  TopRules<DraftBody> top_;
  std::vector<Level> levels_;    // By body size; level 0 holds the empty body.
  std::vector<uint32_t> batch_;  // Nodes of the level at `depth_`.
  uint32_t size_ = 0;            // Of the bodies that this pass is for.
  uint32_t depth_ = 0;
  bool pass_reached_size_ = true;
  uint64_t scored_ = 0;
  uint64_t pruned_ = 0;
};

}  // namespace rulecov::search
