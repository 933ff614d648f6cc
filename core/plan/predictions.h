#pragma once

#include <optional>
#include <vector>

#include "core/plan/walks/sweep.h"
#include "core/steps/walk.h"

namespace rulecov {

// The head tuples for which a body holds, as pairs (first, second) that are never listed in
// memory. Either head position may come first.
struct Predictions {
  enum class Form : uint8_t {
    kAllPairs,  // Each of `firsts` with each of `seconds`.
    kDiagonal,  // Each of `firsts` with itself.
    kTables,    // The pairs of kAllPairs that every one of `tables` holds.
    kWalk,      // Each of `firsts` with each value that `walk` finds for it at `listed_level`.
  };

  Form form = Form::kAllPairs;
  uint32_t first_position = 0;  // In the head.
  SetView firsts;
  SetView seconds;
  bool first_is_functional = true;
  SetView known;                  // The values of the functional argument that have some head fact.
  std::vector<TableView> tables;  // With `second` as their lanes.
  WalkStep walk{};
  uint32_t listed_level = 0;
  std::optional<Sweep> sweep;  // Of kWalk, if one can list the same values.
  WalkStep confirmation{};     // Set if the sweep can be in doubt of a pair.
};

}  // namespace rulecov
