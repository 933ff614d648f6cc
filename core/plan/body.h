#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/plan/allowance.h"
#include "core/plan/bitmaps/bitmap_maker.h"
#include "core/plan/bitmaps/example_bitmaps.h"
#include "core/plan/bitmaps/node.h"
#include "core/plan/outcome.h"
#include "core/plan/strategy.h"

namespace rulecov {

// Lists are reused from rule to rule, so that planning one allocates nothing.
using FactorList = std::vector<Factor>;

// Moves the factors that use any of `variables` to `into`, keeping the order of the rest.
inline void MoveFactorsWith(VariableMask variables, FactorList& from, FactorList& into) {
  auto kept = from.begin();
  for (const Factor& factor : from) {
    if ((factor.mask & variables) != 0) {
      into.push_back(factor);
    } else {
      *kept++ = factor;
    }
  }
  from.erase(kept, from.end());
}

inline void RemoveFactor(FactorList& factors, size_t index) {
  factors[index] = factors.back();
  factors.pop_back();
}

// A rule's body as the stages rewrite it: the AND of `open`, `solved` and the sets.
struct Body {
  explicit Body(BitmapMaker& bitmaps) : bitmaps(bitmaps) {}

  // Files a factor where it belongs.
  Outcome Add(const Factor& factor) {
    const Node* node = factor.node;
    if (node->empty() && !node->negated) return Outcome::kNoSolution;
    if (node->is_bitmap() && node->arity == 1) return AddSet(node, factor.list[0]);
    (node->is_bitmap() && (factor.mask & kJoinVariables) == 0 ? solved : open).push_back(factor);
    return Outcome::kDone;
  }

  Outcome AddSet(const Node* set, uint32_t variable) {
    const VariableMask mask = MaskOf(variable);
    if ((mask & kJoinVariables) == 0) {
      Factor& factor = solved.emplace_back();
      factor.mask = mask;
      factor.list[0] = static_cast<uint8_t>(variable);
      factor.node = set;
    } else {
      set = sets[variable] = (with_set & mask) != 0 ? bitmaps.And(sets[variable], set) : set;
      with_set |= mask;
    }
    return set->empty() ? Outcome::kNoSolution : Outcome::kDone;
  }

  void Start(ExampleBitmaps& examples, VariableMask output_variables) {
    outputs = output_variables;
    example_bitmaps = &examples;
    open.clear();
    solved.clear();
    with_set = 0;
  }

  const Node* SetOf(uint32_t variable) const {
    return (with_set & MaskOf(variable)) != 0 ? sets[variable] : nullptr;
  }

  // The ids that a variable can take, by the examples or by its set and `factors`.
  Window WindowOf(uint32_t variable, std::span<const Factor> factors) const {
    if (variable == kExampleVariable) return example_bitmaps->window();
    if (IsHead(variable)) return example_bitmaps->examples().stats(variable).window;
    Window window = SetOf(variable) != nullptr ? sets[variable]->window(0) : Window{0, ~0U};
    for (const Factor& factor : factors) {
      if (!factor.Has(variable) || !factor.node->is_listable()) continue;
      window = window.Intersect(factor.node->window(factor.DimensionOf(variable)));
    }
    return window;
  }

  BitmapMaker& bitmaps;
  ExampleBitmaps* example_bitmaps = nullptr;
  VariableMask outputs = 0;  // Join variables whose values are wanted, so no stage removes them.
  FactorList open;
  FactorList solved;  // Bitmaps without join variables.
  VariableMask with_set = 0;
  std::array<const Node*, kVariableCount> sets;  // All that is known of a join variable alone.
};

// What the stages of one planner share.
struct Workbench {
  explicit Workbench(Executor& executor) : executor(executor) {}

  Executor& executor;
  NodeStore store{executor};
  BitmapMaker bitmaps{executor, store};
  Allowance allowance{executor.memory()};
  Strategy strategy = Strategy::kAuto;
  Body body{bitmaps};
};

}  // namespace rulecov
