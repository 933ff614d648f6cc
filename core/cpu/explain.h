#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/store/checked_batch.h"

namespace rulecov {

struct ExplainedStep {
  std::string text;  // Such as "t7 = scan has_car/2 where t3 (rule 2)".
  absl::Duration time;
};

struct Explanation {
  uint32_t rule = 0;
  bool finished = false;
  uint64_t positives = 0;
  uint64_t negatives = 0;
  uint64_t shared = 0;  // The bitmaps of other rules that its steps name.
  // If it is finished, the last is the final count.
  std::vector<ExplainedStep> steps;
};

// These score the batch in order on one thread, with nothing cached beforehand. A work budget of 0
// is the default one.
std::vector<absl::Duration> TimeRules(const CheckedBatch& batch, uint64_t work_budget);
// `rules` must ascend.
std::vector<Explanation> Explain(const CheckedBatch& batch, uint64_t work_budget,
                                 std::span<const uint32_t> rules);

}  // namespace rulecov
