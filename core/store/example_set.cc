#include "core/store/example_set.h"

#include <array>
#include <atomic>
#include <numeric>

namespace rulecov {
namespace {

std::atomic<uint64_t> next_serial = 1;

}  // namespace

ExampleSet::ExampleSet(uint32_t arity, const ExampleRows& rows, std::span<const ValueId> ids)
    : serial_(next_serial++),
      arity_(arity),
      positives_(static_cast<uint32_t>(rows.positives.count)),
      size_(static_cast<uint32_t>(rows.positives.count + rows.negatives.count)),
      block_(size_t{arity} * stride()) {
  std::vector<uint32_t> numbers(arity > 0 ? size_ : 0);
  std::ranges::iota(numbers, 0);
  for (uint32_t position = 0; position < arity; ++position) {
    ValueId* cell = block_.data() + size_t{position} * stride();
    for (const Rows* side : {&rows.positives, &rows.negatives}) {
      if (side->count == 0) continue;
      for (const ValueId id : side->columns[position]) *cell++ = ids[id];
    }
    by_value_.emplace_back(std::array<const ValueId*, 2>{column(position).data(), numbers.data()},
                           size_);
    stats_.push_back(MeasureColumn({by_value_.back().view().column(0), size_}));
  }
}

Footprint ExampleSet::FootprintOf(uint32_t arity, size_t size, size_t values) {
  const Footprint index = Index::FootprintOf(2, size, values);
  return {sizeof(ExampleSet) + arity * ((size + 63) * sizeof(ValueId) + index.kept),
          size * sizeof(uint32_t) + index.passing};
}

const ExampleSet& ExampleSet::Implicit() {
  static const ExampleSet kImplicit(0, {.positives = {.count = 1}}, {});
  return kImplicit;
}

const ExampleSet* FindExampleSet(const std::map<Signature, ExampleSet>& sets,
                                 const Signature& head) {
  auto found = sets.find(head);
  if (found == sets.end()) found = sets.find({"", head.arity});
  return found == sets.end() ? nullptr : &found->second;
}

size_t ExampleSet::bytes() const {
  size_t total = sizeof(*this) + block_.capacity() * sizeof(ValueId);
  for (const Index& index : by_value_) total += sizeof(index) + index.bytes();
  return total;
}

}  // namespace rulecov
