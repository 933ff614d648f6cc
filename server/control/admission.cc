#include "server/control/admission.h"

#include "server/control/reasons.h"

namespace rulecov {

absl::Status Admission::Enter() {
  const MutexLock lock(mutex_);
  if (draining_) return Refuse(reason::kDraining, "the server is shutting down");
  if (inside_ >= limit_) return Refuse(reason::kOverloaded, "the server's queue is full");
  ++inside_;
  return absl::OkStatus();
}

void Admission::Leave() {
  const MutexLock lock(mutex_);
  if (--inside_ == 0) emptied_.notify_all();
}

bool Admission::Drain(absl::Duration timeout) {
  MutexLock lock(mutex_);
  draining_ = true;
  return emptied_.wait_for(lock, absl::ToChronoNanoseconds(timeout),
                           [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return inside_ == 0; });
}

bool Admission::draining() const {
  const MutexLock lock(mutex_);
  return draining_;
}

int Admission::inside() const {
  const MutexLock lock(mutex_);
  return inside_;
}

}  // namespace rulecov
