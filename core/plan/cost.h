#pragma once

#include <limits>

// What the planner expects steps to cost. Work is in about nanoseconds of one core. The figures are
// rough: they decide how a rule is answered, and never what the answer is.
namespace rulecov {

// What making some bitmaps takes.
struct Cost {
  double work = 0;
  double words = 0;
  // Nearly all zeros. A walk cannot use such a bitmap well, so it pays only as part of a whole
  // plan.
  bool is_sparse = false;

  static Cost Impossible() { return {std::numeric_limits<double>::infinity(), 0}; }

  Cost& operator+=(const Cost& other) {
    work += other.work;
    words += other.words;
    return *this;
  }
};

// What is made from stored rows alone serves many rules, so each is charged only this share.
inline constexpr double kStoredShare = 1.0 / 32;
// The same for a copy of a bitmap that the planner made, which fewer rules have in common.
inline constexpr double kCopiedShare = 1.0 / 2;

// A bitmap of this many words stays in the processor's nearest cache.
inline constexpr double kCachedWords = 4096;

// To allocate, fill, count and compare a bitmap. Past the cache, fresh pages and memory traffic
// dominate, and whatever reads the bitmap pays the same again.
inline double BitmapWork(double words) {
  constexpr double kWorkPerCachedWord = 0.8;
  constexpr double kWorkPerUncachedWord = 6;
  return words * (words < kCachedWords ? kWorkPerCachedWord : kWorkPerUncachedWord);
}

// Whether a bitmap would be large and nearly all zeros.
inline bool IsSparse(double words, double tuples) {
  constexpr double kMostWordsPerTuple = 4;
  return words > kMostWordsPerTuple * tuples + kCachedWords;
}

// Scans. Those that fill a set use vector instructions, and the others go row by row.
inline constexpr double kWorkPerVectorLookup = 0.45;  // Of one id in a set.
inline constexpr double kWorkPerScalarLookup = 2;
inline constexpr double kWorkPerRowIntoSet = 1.5;  // Neighbouring rows set bits of the same word.
inline constexpr double kWorkPerScatteredRow = 5;  // Each sets a bit of another word.
inline constexpr double kWorkPerIndexLookup = 6;   // Its branches cannot be predicted.

// Gathers and products find where each row of the result starts in their operands.
inline constexpr double kWorkPerGatheredRow = 20;
inline constexpr double kWorkPerProductRow = 15;
// A product then fetches one row of each tag for each value, and combines it in vectors.
inline constexpr double kWorkPerFetchedRow = 0.4;
inline constexpr double kWorkPerCombinedWord = 0.15;

// To look a row up in another relation and index the result, or to put it in a hash table.
inline constexpr double kWorkPerMergedRow = 25;
inline constexpr double kWorkPerHashedRow = 20;

// For one lane of a walk that ends at its first lookups.
inline constexpr double kWorkPerCheapestWalk = 16;

}  // namespace rulecov
