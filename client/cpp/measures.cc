#include "client/cpp/measures.h"

namespace rulecov {

void BatchMeasures::Add(const v1::MeasureResponse& chunk) {
  for (int i = 0; i < chunk.patterns_size(); ++i) {
    rules[chunk.patterns(i)] = ExactMeasures{chunk.supports(i), chunk.body_sizes(i),
                                             chunk.pca_body_sizes(i), chunk.head_sizes(i)};
  }
  for (const uint32_t pattern : chunk.stopped()) rules[pattern] = Unmeasured::kStopped;
  if (!chunk.backend().empty()) backends.insert(chunk.backend());
}

}  // namespace rulecov
