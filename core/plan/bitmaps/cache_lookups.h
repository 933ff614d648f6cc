#pragma once

#include <cstdint>

namespace rulecov {

// How often a planner found a sub-result that it looked for, and how often not.
struct CacheLookups {
  uint64_t hits = 0;
  uint64_t misses = 0;
};

}  // namespace rulecov
