#include "client/cpp/scores.h"

namespace rulecov {

void Scores::Add(const v1::ScoreResponse& chunk) {
  backends.insert(chunk.backend());
  for (int i = 0; i < chunk.patterns_size(); ++i) {
    counts[chunk.patterns(i)] = Counts{chunk.positives(i), chunk.negatives(i)};
  }
  if (chunk.bit_lengths().empty()) return;
  positive_bits.resize(counts.size());
  negative_bits.resize(counts.size());
  size_t offset = 0;
  for (int i = 0; i < chunk.bit_lengths_size(); ++i) {
    auto& side = i % 2 == 0 ? positive_bits : negative_bits;
    side[chunk.patterns(i / 2)].assign(chunk.bits(), offset, chunk.bit_lengths(i));
    offset += chunk.bit_lengths(i);
  }
}

}  // namespace rulecov
