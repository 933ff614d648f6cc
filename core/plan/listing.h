#pragma once

#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/plan/walks/sweep.h"
#include "core/steps/walk.h"

namespace rulecov {

// The last step of listing: the distinct tuples for which a body holds, as a description from which
// an executor can produce them. They are never all in memory.
struct ListStep {
  enum class Form : uint8_t {
    kAllCombinations,  // Of the columns' values.
    kPairBitmaps,      // Those of two columns that every one of `bitmaps` holds.
    kWalk,             // Each of `walk`'s candidates, with each tuple that the walk finds for it.
  };

  struct Column {
    uint32_t variable;
    SetView values;  // Holds all that it can take.
  };

  Form form = Form::kAllCombinations;
  // In the order that is quickest to produce.
  absl::InlinedVector<Column, 2> columns;
  std::vector<BitmapView> bitmaps;  // With the second column as their lanes.
  WalkStep walk{};
  uint32_t last_listed_level = 0;  // The deepest that binds a column.
  std::optional<Sweep> sweep;      // If one can list the same pairs as the walk.
  WalkStep confirmation{};         // Set if the sweep can be in doubt of a pair.
};

}  // namespace rulecov
