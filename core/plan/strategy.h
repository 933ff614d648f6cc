#pragma once

#include <cstdint>

namespace rulecov {

// Which methods the planner may use. All give the same answers; tests force each in turn.
enum class Strategy : uint8_t {
  kAuto,      // Whatever costs least.
  kWalk,      // The indexed walk alone, which takes the least memory.
  kSemiJoin,  // Every semi-join reduction, then the walk.
  kSweep,     // The same, with a sweep before or in place of the walk, and no bitmap for a test.
  kProducts,  // Products wherever their bitmaps fit in memory.
};

}  // namespace rulecov
