#include "server/control/admission.h"

#include "server/control/reasons.h"

namespace rulecov {

absl::Status Admission::Enter() {
  std::unique_lock lock(mutex_);
  const bool draining = draining_;
  if (!draining && inside_ < limit_) {
    ++inside_;
    return absl::OkStatus();
  }
  lock.unlock();
  return draining ? Refuse(reason::kDraining, "the server is shutting down")
                  : Refuse(reason::kOverloaded, "the server's queue is full");
}

void Admission::Leave() {
  const std::lock_guard lock(mutex_);
  if (--inside_ == 0) emptied_.notify_all();
}

bool Admission::Drain(absl::Duration timeout) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  return emptied_.wait_for(lock, absl::ToChronoNanoseconds(timeout), [&] { return inside_ == 0; });
}

bool Admission::draining() const {
  const std::lock_guard lock(mutex_);
  return draining_;
}

int Admission::inside() const {
  const std::lock_guard lock(mutex_);
  return inside_;
}

}  // namespace rulecov
