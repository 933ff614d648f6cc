#include "core/backend/bitsets.h"

#include <bit>
#include <cstring>

namespace rulecov {
namespace {

static_assert(std::endian::native == std::endian::little, "words are copied as their bytes");

std::string BitsIn(std::span<const Word> words, Window window) {
  const Window target{0, window.size};
  const uint32_t shift = window.first % kWordBits;
  std::string bytes(WordCount(target) * sizeof(Word), '\0');
  for (uint32_t i = 0; i < WordCount(target); ++i) {
    const size_t from = FirstWord(window) + i;
    Word word = words[from] >> shift;
    if (shift != 0 && from + 1 < words.size()) word |= words[from + 1] << (kWordBits - shift);
    word &= WindowMask(target, i);
    std::memcpy(&bytes[i * sizeof(Word)], &word, sizeof(Word));
  }
  bytes.resize((window.size + 7) / 8);
  return bytes;
}

}  // namespace

std::pair<std::string, std::string> SplitBitsets(std::span<const Word> covered,
                                                 const ExampleSet& examples) {
  return {BitsIn(covered, examples.side(true)), BitsIn(covered, examples.side(false))};
}

}  // namespace rulecov
