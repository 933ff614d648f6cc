#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "core/base/refusal.h"

namespace rulecov {

namespace reason {
inline constexpr Reason kMemoryExhausted{"MEMORY_EXHAUSTED", absl::StatusCode::kResourceExhausted};
inline constexpr Reason kLargerThanMemory{"LARGER_THAN_MEMORY",
                                          absl::StatusCode::kResourceExhausted};
}  // namespace reason

enum class MemoryUse : uint8_t { kDatasets, kUploads, kRequests, kReplies, kWork };
inline constexpr std::array kMemoryUseNames{"datasets", "uploads", "requests", "replies", "work"};

// Memory that is reserved before it is allocated. Thread-safe, and must outlive its reservations.
class MemoryBudget {
 public:
  // When memory is short, `reclaim` is asked to free some, until it returns false.
  explicit MemoryBudget(
      size_t limit, std::function<bool()> reclaim = [] { return false; })
      : limit_(limit), reclaim_(std::move(reclaim)) {}

  size_t limit() const { return limit_; }
  size_t reserved() const { return reserved_; }
  size_t reserved(MemoryUse use) const { return by_use_[std::to_underlying(use)]; }

 private:
  friend class Reservation;

  bool Take(size_t bytes);
  size_t TakeUpTo(size_t most, size_t leave_free);

  const size_t limit_;
  const std::function<bool()> reclaim_;
  std::atomic<size_t> reserved_ = 0;
  std::array<std::atomic<size_t>, kMemoryUseNames.size()> by_use_{};
};

// What one call holds in all, which tells whether it could ever have more. Thread-safe, and must
// outlive the reservations made on it.
struct MemoryAccount {
  // For work outside any service.
  static MemoryAccount& Unlimited();

  MemoryBudget& budget;
  std::atomic<size_t> held = 0;
};

// A part of the budget, given back on destruction. One thread at a time may use it.
class Reservation {
 public:
  Reservation(MemoryBudget& budget, MemoryUse use) : budget_(budget), use_(use) {}
  Reservation(MemoryAccount& account, MemoryUse use)
      : budget_(account.budget), account_(&account), use_(use) {}
  // Takes over the bytes of `other` for another use, and out of its account.
  Reservation(Reservation&& other, MemoryUse use);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { ShrinkTo(0); }

  // Refuses with LARGER_THAN_MEMORY if even an idle server could not grant this, and otherwise
  // with MEMORY_EXHAUSTED.
  absl::Status Grow(size_t more);
  // Takes only what is free beyond `leave_free`, and reclaims nothing.
  void GrowByUpTo(size_t most, size_t leave_free = 0);
  absl::Status Resize(size_t bytes);
  void ShrinkTo(size_t bytes);

  size_t bytes() const { return bytes_; }
  // An empty reservation on the same account.
  Reservation Sibling(MemoryUse use) const {
    return account_ != nullptr ? Reservation(*account_, use) : Reservation(budget_, use);
  }

 private:
  void Count(size_t taken);
  std::atomic<size_t>& use_total() { return budget_.by_use_[std::to_underlying(use_)]; }

  MemoryBudget& budget_;
  MemoryAccount* const account_ = nullptr;
  const MemoryUse use_;
  size_t bytes_ = 0;
};

}  // namespace rulecov
