#include "core/search/enumerator.h"

#include <algorithm>

#include "core/rule/binding.h"

namespace rulecov::search {
namespace {

constexpr uint32_t kStepsPerAdvance = 4096;
// Early batches are small, because the first good rules prune the most.
constexpr uint64_t kFirstBatch = 64;

uint32_t VariablesOf(const DraftAtom& atom) {
  uint32_t mask = 0;
  for (const uint8_t variable : atom.arguments()) mask |= 1U << variable;
  return mask;
}

}  // namespace

Enumerator::Enumerator(const Vocabulary& vocabulary, const Ranking& ranking)
    : vocabulary_(vocabulary), top_(ranking), levels_(vocabulary.max_body + 1, Level(vocabulary)) {
  levels_[0].nodes.push_back({.variables = static_cast<uint8_t>(vocabulary.head.arity),
                              .positives = static_cast<uint32_t>(vocabulary.positives)});
  StartPass();
}

void Enumerator::StartPass() {
  size_ = std::exchange(pass_reached_size_, false) ? size_ + 1 : vocabulary_.max_body + 1;
  depth_ = 1;
  levels_[1].next_parent = 0;
}

bool Enumerator::Advance(uint64_t room) {
  const uint64_t wanted = std::clamp<uint64_t>(scored_ / 4, kFirstBatch, kMaxBatch / 2);
  for (uint32_t step = 0; step < kStepsPerAdvance && !done(); ++step) {
    Level& level = levels_[depth_];
    // Siblings bound each other's extensions, so a batch ends between families where it can.
    const bool is_full = level.nodes.size() >= kMaxBatch ||
                         (level.extender.done() && batch_.size() >= wanted) ||
                         (batch_is_new() && batch_.size() >= room);
    if (is_full && !batch_.empty()) return true;
    if (level.nodes.size() >= kMaxBatch) level.nodes.clear();
    if (!level.extender.done()) {
      if (level.extender.Step()) Consider(level.extender.atom());
    } else if (!OpenNextParent()) {
      if (!batch_.empty()) return true;
      level.nodes.clear();
      if (depth_ == 1) {
        StartPass();
      } else {
        levels_[--depth_].nodes.clear();
      }
    }
  }
  return false;
}

// Returns false if the level above has none left.
bool Enumerator::OpenNextParent() {
  Level& level = levels_[depth_];
  const std::vector<Node>& parents = levels_[depth_ - 1].nodes;
  if (level.next_parent == parents.size()) return false;
  const Node& parent = parents[level.next_parent++];
  if (!parent.is_open || Prunes(parent.positives)) return true;
  ReadBody(depth_ - 1, level.next_parent - 1, level.body);
  level.extender.Start(level.body);
  level.missing_head = (1U << vocabulary_.head.arity) - 1;
  for (const DraftAtom& atom : level.body) level.missing_head &= ~VariablesOf(atom);
  level.body.emplace_back();
  level.siblings = std::ranges::equal_range(parents, parent.parent, {}, &Node::parent);
  return true;
}

void Enumerator::Consider(const DraftAtom& atom) {
  Level& level = levels_[depth_];
  const Node& parent = levels_[depth_ - 1].nodes[level.next_parent - 1];
  Node node{level.next_parent - 1, atom, static_cast<uint8_t>(level.extender.variables())};
  node.positives = parent.positives;
  if (depth_ > 1) {
    // If the atom could have come in the parent's place, that body is one of the parent's siblings.
    const uint32_t known = levels_[depth_ - 2].nodes[parent.parent].variables;
    if (TouchesKnown(atom, known)) {
      const DraftAtom earlier = AfterFewerVariables(atom, known);
      if (ComesBefore(earlier, parent.atom, known)) return;
      const auto sibling = std::ranges::lower_bound(level.siblings, earlier, {}, &Node::atom);
      if (sibling != level.siblings.end() && sibling->atom == earlier) {
        node.positives = std::min(node.positives, sibling->positives);
      }
    }
  }
  level.body.back() = atom;
  // Most candidates are cut, and the test is slow. Cutting a duplicate could only hide a tie class.
  if (!top_.CanSkipFreely(BoundOf(node.positives)) &&
      !IsCanonical(level.body, vocabulary_.head.arity)) {
    return;
  }
  node.is_open = !Prunes(node.positives);
  if (batch_is_new()) {
    pass_reached_size_ |= node.is_open;
    if (!node.is_open || (level.missing_head & ~VariablesOf(atom)) != 0) return;
  }
  if (node.is_open) batch_.push_back(level.nodes.size());
  level.nodes.push_back(node);
}

// Adding an atom never adds coverage, so at best it loses every negative and no positive.
Merit Enumerator::BoundOf(uint64_t positives) const {
  return Merit::Of(size_, positives, 0, vocabulary_.positives);
}

bool Enumerator::Prunes(uint64_t positives) {
  const Merit bound = BoundOf(positives);
  if (top_.CouldEnter(bound)) return false;
  top_.Skip(bound);
  ++pruned_;
  return true;
}

void Enumerator::ReadBody(uint32_t depth, uint32_t node, DraftBody& body) const {
  body.resize(depth);
  for (; depth > 0; node = levels_[depth--].nodes[node].parent) {
    body[depth - 1] = levels_[depth].nodes[node].atom;
  }
}

FlatBatch Enumerator::Batch() const {
  const uint32_t head_arity = vocabulary_.head.arity;
  FlatBatch flat{.relations = vocabulary_.relations, .head_names = {vocabulary_.head.name}};
  flat.head_arities.assign(batch_.size(), head_arity);
  flat.head_slots.assign(batch_.size(), 0);
  flat.body_lengths.assign(batch_.size(), depth_);
  for (auto* array : {&flat.atom_slots, &flat.atom_arities, &flat.binding_offsets}) {
    array->resize(batch_.size() * depth_);
  }
  // Bodies with a common start share its binding codes.
  struct Placed {
    uint32_t node = ~0U;
    uint32_t offset = 0;
  };
  std::array<Placed, kMaxBodyAtoms + 1> placed;
  for (uint32_t node : batch_) {
    const uint32_t first = flat.body_offsets.size() * depth_;
    flat.body_offsets.push_back(first);
    flat.join_counts.push_back(levels_[depth_].nodes[node].variables - head_arity);
    for (uint32_t depth = depth_; depth > 0; node = levels_[depth--].nodes[node].parent) {
      const DraftAtom& atom = levels_[depth].nodes[node].atom;
      if (placed[depth].node != node) {
        placed[depth] = {node, static_cast<uint32_t>(flat.binding_codes.size())};
        for (const uint8_t variable : atom.arguments()) {
          flat.binding_codes.push_back(EncodeBinding(
              variable < head_arity
                  ? Binding{Binding::Kind::kHead, variable}
                  : Binding{Binding::Kind::kJoin, static_cast<uint8_t>(variable - head_arity)}));
        }
      }
      flat.atom_slots[first + depth - 1] = atom.predicate;
      flat.atom_arities[first + depth - 1] = atom.arity;
      flat.binding_offsets[first + depth - 1] = placed[depth].offset;
    }
  }
  return flat;
}

void Enumerator::Record(uint32_t rule, uint64_t positives, uint64_t negatives) {
  Node& node = levels_[depth_].nodes[batch_[rule]];
  node.positives = positives;
  node.negatives = negatives;
  node.is_scored = true;
}

void Enumerator::FinishBatch() {
  batch_.clear();
  if (!batch_is_new()) {
    levels_[++depth_].next_parent = 0;
    return;
  }
  std::vector<Node>& nodes = levels_[depth_].nodes;
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    if (!nodes[i].is_scored) continue;
    ++scored_;
    top_.Offer(Merit::Of(size_, nodes[i].positives, nodes[i].negatives, vocabulary_.positives),
               [&] {
                 DraftBody body;
                 ReadBody(depth_, i, body);
                 return body;
               });
  }
  nodes.clear();
}

}  // namespace rulecov::search
