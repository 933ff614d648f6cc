#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "rulecov/v1/measure.pb.h"

namespace rulecov {

struct MeasureSettings {
  // Variables differ from each other and from the rule's constants, as in AnyBURL but not AMIE.
  bool object_identity = false;
  // A rule with more predictions than this is stopped.
  std::optional<uint64_t> cap;

  // As in ScoreSettings.
  uint64_t work_budget = 0;
  absl::Duration time_limit = absl::InfiniteDuration();
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;
  size_t spread = 0;
};

// measure.proto defines these. A ratio over 0 is 0.
struct ExactMeasures {
  uint64_t support = 0;
  uint64_t body_size = 0;
  uint64_t pca_body_size = 0;
  uint64_t head_size = 0;

  double head_coverage() const { return SupportOver(head_size); }
  double confidence() const { return SupportOver(body_size); }
  double pca_confidence() const { return SupportOver(pca_body_size); }

  friend bool operator==(const ExactMeasures&, const ExactMeasures&) = default;

 private:
  double SupportOver(uint64_t size) const {
    return size == 0 ? 0 : static_cast<double>(support) / static_cast<double>(size);
  }
};

// Why a rule has no measures: it passed the work budget or the time limit, or the cap.
enum class Unmeasured : uint8_t { kUnfinished, kStopped };

using RuleMeasures = std::variant<Unmeasured, ExactMeasures>;

// The measures of a whole batch.
struct BatchMeasures {
  explicit BatchMeasures(size_t patterns) : rules(patterns) {}

  // Takes a chunk that Client::Measure delivered.
  void Add(const v1::MeasureResponse& chunk);

  std::vector<RuleMeasures> rules;  // By pattern.
  std::set<std::string> backends;
};

}  // namespace rulecov
