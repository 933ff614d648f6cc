#pragma once

#include <cstdint>

#include "tests/engine/support/task.h"

namespace rulecov::testing {

struct TaskSize {
  uint32_t values = 12;    // The most per type; there are three types.
  uint32_t facts = 30;     // The most per relation.
  uint32_t examples = 70;  // The most per side of an example set.
  uint32_t atoms = 5;      // The most per body.
  uint32_t rules = 60;
};

// A task that depends only on its arguments. It has empty, sparse, dense and wide relations,
// repeated facts and examples, heads of arity 0 to 3, trees and cycles, constants (some in no
// fact), repeated variables, negation and inequality.
Task RandomTask(uint32_t seed, const TaskSize& size = {});

}  // namespace rulecov::testing
