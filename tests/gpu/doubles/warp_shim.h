#pragma once

#include <array>
#include <cstdint>
#include <functional>

// Runs a kernel's own source on the CPU. Warps run one after another, in an order drawn from a
// seed; the threads of a warp are coroutines that meet at each collective. So it shows wrong
// results, bad addresses, divergent collectives and dependence on the order of warps, but no races.
namespace rulecov::gpu::shim {

struct Coordinate {
  uint32_t x = 0;
};

// Of the thread that is running.
struct Position {
  Coordinate thread;
  Coordinate block;
  Coordinate blocks;
};
const Position& CurrentPosition();

// Calls `kernel` once for each thread of the grid. One grid may run at a time.
void RunGrid(uint32_t blocks, uint32_t seed, const std::function<void()>& kernel);

// Returns every thread's value. Aborts unless all threads of the warp call it.
std::array<uint32_t, 32> Exchange(uint32_t value);

}  // namespace rulecov::gpu::shim
