#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/rule/ranking.h"
#include "rulecov/v1/score.pb.h"

namespace rulecov {

struct Counts {
  uint64_t positives = 0;
  uint64_t negatives = 0;

  friend bool operator==(const Counts&, const Counts&) = default;
};

// The results of a whole batch, by pattern.
struct Scores {
  explicit Scores(size_t patterns) : counts(patterns) {}

  // Takes a chunk that Client::Score delivered.
  void Add(const v1::ScoreResponse& chunk);

  // The numbers of the best finished patterns; of two that tie, the earlier is the better. It
  // throws if they were scored without `want_lengths`.
  std::vector<Ranked<uint32_t>> Top(const Ranking& ranking) const;

  // Empty for a pattern that is unfinished.
  std::vector<std::optional<Counts>> counts;
  // Only if bitsets were asked for. Example i is bit i % 8 of byte i / 8.
  std::vector<std::string> positive_bits;
  std::vector<std::string> negative_bits;
  std::vector<uint64_t> lengths;  // Only if they were asked for.
  // Where the patterns ran.
  std::set<std::string> backends;
};

}  // namespace rulecov
