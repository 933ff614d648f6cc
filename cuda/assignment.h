#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/backend/backend.h"

namespace rulecov::gpu {

// The rules of one job, as workers see them. Each that leaves `pending` ends up in `results` or
// in `for_cpu`.
struct Assignment {
  const CheckedBatch& batch;
  const ScoreOptions& options;
  std::span<const uint32_t> pending;
  ResultChunk results;
  std::vector<uint32_t> for_cpu;
  size_t bitset_bytes = 0;  // Of the rules planned for `results`.

  bool wants_more() const { return !pending.empty() && bitset_bytes < kBitsetBytesPerChunk; }
  void HandOverNext() {
    for_cpu.push_back(pending.front());
    pending = pending.subspan(1);
  }
};

}  // namespace rulecov::gpu
