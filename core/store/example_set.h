#pragma once

#include <span>
#include <vector>

#include "core/base/source.h"
#include "core/store/index.h"

namespace rulecov {

// A list of examples, numbered from 0: the positives as uploaded, then the negatives.
class ExampleSet {
 public:
  // `ids` translates the ids in `rows`.
  ExampleSet(uint32_t arity, const ExampleRows& rows, std::span<const ValueId> ids);

  static Footprint FootprintOf(uint32_t arity, size_t size, size_t values);

  // The one implicit positive example of a head without arguments.
  static const ExampleSet& Implicit();

  // Unique in this process, even once the set is gone, so that caches can be keyed by it.
  uint64_t serial() const { return serial_; }
  uint32_t arity() const { return arity_; }
  uint32_t positives() const { return positives_; }
  uint32_t negatives() const { return size_ - positives_; }
  uint32_t size() const { return size_; }
  // The numbers of the positives or of the negatives.
  Window side(bool positive) const {
    return positive ? Window{0, positives()} : Window{positives(), negatives()};
  }

  // One column-major buffer. Its columns lie `stride()` apart: a whole number of 64-example words.
  std::span<const ValueId> block() const { return block_; }
  uint32_t stride() const { return (size_ + 63) / 64 * 64; }
  std::span<const ValueId> column(uint32_t position) const {
    return block().subspan(size_t{position} * stride(), size_);
  }
  const ColumnStats& stats(uint32_t position) const { return stats_[position]; }

  // Rows of (value at `position`, example number).
  const Index& by_value(uint32_t position) const { return by_value_[position]; }
  size_t bytes() const;

 private:
  uint64_t serial_;
  uint32_t arity_;
  uint32_t positives_;
  uint32_t size_;
  std::vector<ValueId> block_;
  std::vector<ColumnStats> stats_;
  std::vector<Index> by_value_;
};

// The set of that head or, failing that, the one of its arity without a name. Null if neither
// exists.
const ExampleSet* FindExampleSet(const std::map<Signature, ExampleSet>& sets,
                                 const Signature& head);

}  // namespace rulecov
