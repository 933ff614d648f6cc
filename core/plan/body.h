#pragma once

#include <array>
#include <span>

#include "core/plan/example_lanes.h"
#include "core/plan/node.h"
#include "core/plan/strategy.h"
#include "core/plan/table_maker.h"

namespace rulecov {

// A list of factors with fixed room, so that planning a pattern allocates nothing.
class FactorList {
 public:
  void push_back(const Factor& factor) { factors_[size_++] = factor; }
  void clear() { size_ = 0; }
  // Moves the factors that use any of `variables` to `into`, keeping the order of the rest.
  void MoveThoseWith(VariableMask variables, FactorList& into) {
    uint32_t kept = 0;
    for (const Factor& factor : *this) {
      if ((factor.mask & variables) != 0) {
        into.push_back(factor);
      } else {
        factors_[kept++] = factor;
      }
    }
    size_ = kept;
  }
  void Remove(uint32_t index) { factors_[index] = factors_[--size_]; }

  Factor* begin() { return factors_.data(); }
  Factor* end() { return factors_.data() + size_; }
  const Factor* begin() const { return factors_.data(); }
  const Factor* end() const { return factors_.data() + size_; }
  Factor& operator[](uint32_t index) { return factors_[index]; }
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  uint32_t size_ = 0;
  std::array<Factor, kMaxBodyAtoms + kMaxComparisons> factors_;
};

// A pattern's body as the stages rewrite it: the AND of `open`, `solved` and the sets.
struct Body {
  explicit Body(TableMaker& tables) : tables(tables) {}

  // Files a factor where it belongs. Returns false if the body now has no solution.
  bool Add(const Factor& factor) {
    const Node* node = factor.node;
    if (node->empty() && !node->negated) return false;
    if (!node->is_table() || (node->arity > 1 && (factor.mask & kJoinVariables) != 0)) {
      open.push_back(factor);
    } else if ((factor.mask & kJoinVariables) == 0) {
      solved.push_back(factor);
    } else {
      const Node*& set = sets[factor.list[0]];
      set = (with_set & factor.mask) != 0 ? tables.And(set, node) : node;
      with_set |= factor.mask;
      return !set->empty();
    }
    return true;
  }

  void Start(ExampleLanes& example_lanes) {
    lanes = &example_lanes;
    open.clear();
    solved.clear();
    with_set = 0;
  }

  const Node* SetOf(uint32_t variable) const {
    return (with_set & MaskOf(variable)) != 0 ? sets[variable] : nullptr;
  }

  // The ids that a variable can take, by the examples or by its set and `factors`.
  Window WindowOf(uint32_t variable, std::span<const Factor> factors) const {
    if (variable == kExampleVariable) return lanes->window();
    if (IsHead(variable)) return lanes->examples().stats(variable).window;
    Window window = SetOf(variable) != nullptr ? sets[variable]->window(0) : Window{0, ~0U};
    for (const Factor& factor : factors) {
      if (!factor.Has(variable) || !factor.node->is_listable()) continue;
      window = window.Intersect(factor.node->window(factor.DimensionOf(variable)));
    }
    return window;
  }

  TableMaker& tables;
  ExampleLanes* lanes = nullptr;
  FactorList open;
  FactorList solved;  // Tables without join variables.
  VariableMask with_set = 0;
  std::array<const Node*, kVariableCount> sets;  // All that is known of a join variable alone.
};

// What the stages of one planner share.
struct Workbench {
  explicit Workbench(Executor& executor) : executor(executor) {}

  Executor& executor;
  NodeStore store{executor};
  TableMaker tables{executor, store};
  Allowance allowance;
  Strategy strategy = Strategy::kAuto;
  Body body{tables};
};

}  // namespace rulecov
