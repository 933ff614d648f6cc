#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/rule/flat_batch.h"

namespace rulecov {

// Makes smaller batches out of one, to split it over calls or to resume it. Thread-safe.
class BatchSlicer {
 public:
  // `batch` must outlive the slicer.
  explicit BatchSlicer(const FlatBatch& batch);

  // The batch of just these patterns. Returns nothing only if a server would refuse the whole.
  std::optional<FlatBatch> Slice(std::span<const uint32_t> patterns) const;

 private:
  class Builder;
  static constexpr uint32_t kNoConstant = UINT32_MAX;

  bool Index();

  const FlatBatch& batch_;
  std::vector<uint32_t> constant_at_;  // By binding code; empty if there are no constants.
  std::vector<bool> negated_;          // By atom.
  bool sound_;
};

}  // namespace rulecov
