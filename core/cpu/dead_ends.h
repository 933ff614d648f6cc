#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "core/base/work_memory.h"
#include "core/store/rule.h"

namespace rulecov {

// Remembers which (level, value) pairs a walk has exhausted for its current lane. It forgets one
// when another takes its slot, which costs only time.
class DeadEnds {
 public:
  explicit DeadEnds(WorkMemory& memory) : slots_(&memory) {}

  void Clear() {
    generation_ += kGenerationStep;
    if (generation_ != 0) return;
    slots_.clear();
    generation_ = kGenerationStep;
  }

  bool Has(uint32_t level, ValueId value) const {
    return !slots_.empty() && slots_[SlotOf(level, value)] == EntryOf(level, value);
  }

  void Add(uint32_t level, ValueId value) {
    if (slots_.empty()) slots_.resize(kSlots);
    slots_[SlotOf(level, value)] = EntryOf(level, value);
  }

 private:
  static constexpr uint32_t kSlots = 1 << 16;
  static constexpr uint64_t kGenerationStep = uint64_t{std::bit_ceil(kMaxPlanJoinVariables)} << 32;

  static uint32_t SlotOf(uint32_t level, ValueId value) { return (value + level * 40503) % kSlots; }
  uint64_t EntryOf(uint32_t level, ValueId value) const {
    return generation_ | uint64_t{level} << 32 | value;
  }

  uint64_t generation_ = kGenerationStep;
  std::pmr::vector<uint64_t> slots_;
};

}  // namespace rulecov
