#pragma once

#include <cstdint>

#include "core/steps/steps.h"

// The CPU's inner loops, by Highway, in the best instruction set that the processor has. They may
// read, but never write, up to Arena::kReadableSlack bytes past a bitmap.
namespace rulecov::simd {

// Some words of some rows of a step's bitmap.
struct Tile {
  RowRange rows;
  RowRange words;
};

const char* InstructionSet();

uint64_t CountOnes(const Conjunction& conjunction);

inline uint64_t CountOnes(const Word* words, size_t count) {
  return CountOnes({0, static_cast<uint32_t>(count), 1, {words}});
}

void FillTile(const ProductStep& step, const Tile& tile);
void FillTile(const GatherStep& step, const Tile& tile);

// Emits `rows` of a step whose bitmap is a set and whose index has a block. `words` stands in for
// the bitmap's own.
void ScanIntoSet(const ScanStep& step, RowRange rows, Word* words);

}  // namespace rulecov::simd
