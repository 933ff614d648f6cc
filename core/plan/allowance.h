#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/work_memory.h"
#include "core/plan/cost.h"

namespace rulecov {

// Decides whether a bitmap is made or left to the walk. Join sizes cannot be predicted, so it rents
// before it buys: a bitmap is made once it is cheap, or once walking without it has cost as much.
class Allowance {
 public:
  explicit Allowance(WorkMemory& memory) : charge_(memory) {}

  // Starts a try at a rule in which one bitmap may cost `work`, and all of them `words`.
  void Start(double work, double words) {
    work_ = work;
    words_ = words;
    cheapest_declined_ = Cost::Impossible().work;
    declined_.clear();
  }

  // `name` is any hash of the bitmap's key.
  bool Admits(const Cost& cost, size_t name) {
    if (std::isinf(cost.work) || cost.words > words_ || cost.words > kMaxBitmapWords) return false;
    if (cost.is_sparse && kSparseMarkup * cost.work > work_) {
      cheapest_declined_ = std::min(cheapest_declined_, kSparseMarkup * cost.work);
      return false;
    }
    if (cost.work > work_) {
      const auto paid = rent_.find(name);
      if (paid == rent_.end() || cost.work > work_ + paid->second) {
        cheapest_declined_ = std::min(cheapest_declined_, cost.work);
        declined_.push_back(name);
        return false;
      }
    }
    words_ -= cost.words;
    return true;
  }

  // Counts a walk as rent on each bitmap that was declined in this try.
  void ChargeWalk(double work) {
    for (const size_t name : declined_) {
      charge_.MakeRoomIn(rent_);
      rent_[name] += work;
    }
  }

  double work() const { return work_; }
  double cheapest_declined() const { return cheapest_declined_; }

 private:
  // Keeps the bit offsets within a bitmap to 31 bits.
  static constexpr double kMaxBitmapWords = 1 << 25;
  // A sparse bitmap slows the walk if it is left to one, so it must be clearly cheap.
  static constexpr double kSparseMarkup = 4;

  Charge charge_;
  double work_ = 0;
  double words_ = 0;
  double cheapest_declined_ = 0;
  std::vector<size_t> declined_;
  absl::flat_hash_map<size_t, double> rent_;
};

}  // namespace rulecov
