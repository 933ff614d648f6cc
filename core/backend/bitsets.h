#pragma once

#include <span>
#include <string>
#include <utility>

#include "core/steps/bitmap_view.h"
#include "core/store/example_set.h"

namespace rulecov {

// Splits a bitset over all of an example set, of `examples.stride()` bits, into the positives' and
// the negatives' bitsets of a ResultChunk.
std::pair<std::string, std::string> SplitBitsets(std::span<const Word> covered,
                                                 const ExampleSet& examples);

}  // namespace rulecov
