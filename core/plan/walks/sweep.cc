#include "core/plan/walks/sweep.h"

#include <numeric>

namespace rulecov {
namespace {

// A factor that is a positive relation between two variables, which `needed` then holds.
struct Pair {
  const Factor* factor;
  VariableMask needed;
};
using PairList = absl::InlinedVector<Pair, 16>;

// Other variables stand in one factor only, where any row supplies them.
VariableMask NeededVariables(std::span<const Factor> factors, VariableMask given) {
  VariableUse use;
  for (const Factor& factor : factors) use.Add(factor.mask);
  return given | use.repeated;
}

// Keeps a forest. Pairs near the given variables come first, since they rule out the most lanes.
PairList ChooseForest(PairList pairs, VariableMask given) {
  std::array<uint8_t, kVariableCount> trees;
  std::ranges::iota(trees, 0);
  PairList forest;
  const auto take = [&](const Pair& pair) {
    if ((pair.needed & given) == 0) {
      const uint8_t one = trees[LowestBit(pair.needed)];
      const uint8_t other = trees[std::bit_width(pair.needed) - 1];
      if (one == other) return;
      std::ranges::replace(trees, one, other);
    }
    forest.push_back(pair);
  };
  for (VariableMask reached = given, next = given; !pairs.empty(); reached = next) {
    const auto ends_reached = [&](const Pair& pair) {
      return std::popcount(pair.needed & reached);
    };
    std::ranges::sort(pairs, {}, ends_reached);
    if (ends_reached(pairs.back()) == 0) break;
    for (; !pairs.empty() && ends_reached(pairs.back()) > 0; pairs.pop_back()) {
      next |= pairs.back().needed;
      take(pairs.back());
    }
  }
  return forest;
}

// A branch that ends in a join variable says the same about every lane.
void DropBareBranches(PairList& forest, VariableMask ends) {
  while (true) {
    VariableUse use;
    for (const Pair& pair : forest) use.Add(pair.needed);
    const VariableMask inner = ends | use.repeated;
    if ((use.used & ~inner) == 0) return;
    const auto is_bare = [&](const Pair& pair) { return (pair.needed & ~inner) != 0; };
    forest.erase(std::remove_if(forest.begin(), forest.end(), is_bare), forest.end());
  }
}

}  // namespace

Sweep Sweep::Of(std::span<const Factor> factors, VariableMask given, uint32_t lane_variable,
                const Body& body, VariableMask listed) {
  const VariableMask needed = NeededVariables(factors, given | listed | body.with_set);
  PairList pairs;
  for (const Factor& factor : factors) {
    const Node& node = *factor.node;
    if (node.is_rows() && node.relation->indexes().size() == node.arity &&
        std::popcount(factor.mask & needed) == 2 && (factor.mask & needed & ~given) != 0) {
      pairs.push_back({&factor, factor.mask & needed});
    }
  }
  PairList forest = ChooseForest(std::move(pairs), given);
  DropBareBranches(forest, given | listed);

  Sweep sweep;
  const ExampleSet& examples = body.example_bitmaps->examples();
  std::array<uint8_t, kVariableCount> numbers;
  VariableMask numbered = 0;
  const auto vertex_of = [&](uint32_t variable) {
    const bool is_given = (given & MaskOf(variable)) != 0;
    if (!is_given && (numbered & MaskOf(variable)) != 0) return numbers[variable];
    Vertex& vertex = sweep.vertices.emplace_back(Vertex{.is_given = is_given});
    if (is_given && variable != lane_variable) vertex.by_lane = examples.column(variable).data();
    if (const Node* set = is_given ? nullptr : body.SetOf(variable))
      vertex.set = set->bitmap.AsSet();
    numbered |= MaskOf(variable);
    return numbers[variable] = sweep.vertices.size() - 1;
  };
  for (const auto& [factor, ends] : forest) {
    const std::array<uint32_t, 2> variables{LowestBit(ends), LowestBit(ends & (ends - 1))};
    Link link{};
    for (const uint32_t end : {0, 1}) {
      const uint32_t from = factor->DimensionOf(variables[end]);
      link.ends[end] = vertex_of(variables[end]);
      link.indexes[end] = factor->node->relation->indexes()[from].view();
      link.targets[end] = link.indexes[end].column(
          Relation::ColumnIn(from, factor->DimensionOf(variables[1 - end])));
      sweep.vertices[link.ends[end]].links |= uint64_t{1} << sweep.links.size();
    }
    sweep.links.push_back(link);
  }
  if ((numbered & listed) != 0) sweep.root = numbers[LowestBit(listed)];
  size_t applied = forest.size();
  for (const Factor& factor : factors) {
    if (!factor.node->is_inequality() || (factor.mask & ~numbered) != 0) continue;
    for (const uint32_t end : {0, 1}) {
      const uint32_t number = numbers[factor.list[end]];
      const uint32_t other = numbers[factor.list[1 - end]];
      Vertex& vertex = sweep.vertices[number];
      const bool is_last = number == sweep.root && !HasSeveral(vertex.links);
      if (vertex.is_given || !(sweep.vertices[other].is_given || is_last)) continue;
      vertex.differs_from |= uint64_t{1} << other;
      ++applied;
    }
  }
  sweep.is_exact = applied == factors.size();
  if (lane_variable == kExampleVariable && !forest.empty()) {
    const uint32_t head = body.example_bitmaps->NarrowestHead(numbered & kHeadVariables);
    sweep.lane_order = {examples.by_value(head).view().column(1), examples.size()};
  }
  return sweep;
}

}  // namespace rulecov
