#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/base/bounds.h"

namespace rulecov {

// The sizes of a pattern that the device contract bounds.
struct PatternShape {
  size_t head_arity = 0;
  size_t atoms = 0;
  size_t join_variables = 0;
  size_t comparisons = 0;
};

absl::Status CheckShape(const PatternShape& shape, uint32_t pattern);
absl::Status CheckAtomArity(size_t arity, uint32_t pattern, uint32_t atom);

}  // namespace rulecov
