#include "core/base/memory_budget.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace rulecov {

bool MemoryBudget::Take(size_t bytes) {
  do {
    size_t before = reserved_;
    while (bytes <= limit_ - before) {
      if (reserved_.compare_exchange_weak(before, before + bytes)) return true;
    }
  } while (reclaim_());
  return false;
}

size_t MemoryBudget::TakeUpTo(size_t most, size_t leave_free) {
  for (size_t before = reserved_; true;) {
    const size_t free = limit_ - before;
    const size_t taken = std::min(most, free - std::min(free, leave_free));
    if (taken == 0 || reserved_.compare_exchange_weak(before, before + taken)) return taken;
  }
}

MemoryAccount& MemoryAccount::Unlimited() {
  static MemoryBudget budget(SIZE_MAX);
  static MemoryAccount account{budget};
  return account;
}

Reservation::Reservation(Reservation&& other, MemoryUse use)
    : budget_(other.budget_), use_(use), bytes_(std::exchange(other.bytes_, 0)) {
  if (other.account_ != nullptr) other.account_->held -= bytes_;
  other.use_total() -= bytes_;
  use_total() += bytes_;
}

absl::Status Reservation::Grow(size_t more) {
  if (more > budget_.limit() - (account_ != nullptr ? account_->held.load() : bytes_)) {
    return Refuse(
        reason::kLargerThanMemory,
        absl::StrCat(
            "this needs more than the ", budget_.limit() >> 20,
            " MiB of memory that the server has for datasets and requests; see its --memory"));
  }
  if (!budget_.Take(more)) {
    return Refuse(reason::kMemoryExhausted, "other requests hold the server's memory");
  }
  Count(more);
  return absl::OkStatus();
}

void Reservation::GrowByUpTo(size_t most, size_t leave_free) {
  if (most > 0) Count(budget_.TakeUpTo(most, leave_free));
}

void Reservation::Count(size_t taken) {
  if (account_ != nullptr) account_->held += taken;
  bytes_ += taken;
  use_total() += taken;
}

absl::Status Reservation::Resize(size_t bytes) {
  if (bytes > bytes_) return Grow(bytes - bytes_);
  ShrinkTo(bytes);
  return absl::OkStatus();
}

void Reservation::ShrinkTo(size_t bytes) {
  if (bytes >= bytes_) return;
  if (account_ != nullptr) account_->held -= bytes_ - bytes;
  use_total() -= bytes_ - bytes;
  budget_.reserved_ -= bytes_ - bytes;
  bytes_ = bytes;
}

}  // namespace rulecov
