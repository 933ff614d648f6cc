#include "client/cpp/scores.h"

#include <algorithm>

namespace rulecov {

void Scores::Add(const v1::ScoreResponse& chunk) {
  if (!chunk.lengths().empty()) lengths.resize(counts.size());
  for (int i = 0; i < chunk.lengths_size(); ++i) lengths[chunk.patterns(i)] = chunk.lengths(i);
  if (!chunk.backend().empty()) backends.insert(chunk.backend());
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

std::vector<Ranked<uint32_t>> Scores::Top(const Ranking& ranking) const {
  TopRules<uint32_t> top(ranking);
  for (uint32_t pattern = 0; pattern < counts.size(); ++pattern) {
    if (const std::optional<Counts>& found = counts[pattern]) {
      top.Offer({found->positives, found->negatives, lengths.at(pattern)}, [&] { return pattern; });
    }
  }
  return top.List(/*all_seen=*/!std::ranges::contains(counts, std::optional<Counts>()));
}

}  // namespace rulecov
