#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/base/work_memory.h"
#include "core/store/index_view.h"

namespace rulecov {

// A set of ids within a window that clears in time proportional to its size.
class DistinctValues {
 public:
  DistinctValues(Window window, WorkMemory& memory)
      : charge_(memory, (size_t{window.size} + 1) * (sizeof(Seen) + sizeof(ValueId))),
        window_(window),
        seen_(window.size),
        list_(std::make_unique_for_overwrite<ValueId[]>(window.size + 1)) {}

  // Without a branch, since whether a value is new cannot be predicted.
  void Add(ValueId id) {
    list_[size_] = id;
    size_ += std::exchange(seen_[id - window_.first], Seen::kYes) == Seen::kNo ? 1 : 0;
  }
  bool Has(ValueId id) const {
    return window_.Holds(id) && seen_[id - window_.first] == Seen::kYes;
  }
  std::span<const ValueId> list() const { return {list_.get(), size_}; }

  void Clear() {
    for (const ValueId id : list()) seen_[id - window_.first] = Seen::kNo;
    size_ = 0;
  }

 private:
  // Not a character type, whose stores would make the compiler reload the walk's state.
  enum class Seen : uint8_t { kNo, kYes };

  Charge charge_;
  Window window_;
  std::vector<Seen> seen_;
  std::unique_ptr<ValueId[]> list_;
  size_t size_ = 0;
};

}  // namespace rulecov
