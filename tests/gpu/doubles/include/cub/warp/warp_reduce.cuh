#pragma once

#include <numeric>

#include "tests/gpu/doubles/warp_shim.h"

namespace cub {

template <typename T>
class WarpReduce {
 public:
  struct TempStorage {};

  explicit WarpReduce(TempStorage& /*storage*/) {}

  // As in CUB, only the first thread's result means anything.
  T Sum(T value) {
    const auto values = rulecov::gpu::shim::Exchange(value);
    const bool first = rulecov::gpu::shim::CurrentPosition().thread.x % values.size() == 0;
    return first ? std::accumulate(values.begin(), values.end(), T{0}) : ~T{0};
  }
};

}  // namespace cub
