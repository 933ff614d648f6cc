#include "core/cpu/run_control.h"

namespace rulecov {

void RunControl::set_threads(int threads) {
  if (std::exchange(threads_, threads) == threads) return;
  arena_.terminate();
  arena_.initialize(threads);
}

void RunControl::set_slice_end(absl::Time end) {
  // Most rules end within this, and a job that returns holds less memory than one that pauses.
  constexpr absl::Duration kGrace = absl::Milliseconds(1);
  next_pause_ = absl::ToUnixNanos(end + kGrace);
}

void RunControl::PauseFor(absl::FunctionRef<void()> wait) {
  if (!pause_) return wait();
  const MutexLock lock(pause_mutex_);
  Pause(wait);
}

// The first thread to find the pause due takes it for the job. It stays due meanwhile, so the job's
// other threads come to rest on the lock.
void RunControl::PauseIfDue() {
  const MutexLock lock(pause_mutex_);
  if (absl::GetCurrentTimeNanos() >= next_pause_) Pause([] {});
}

void RunControl::Pause(absl::FunctionRef<void()> wait) {
  pause_(wait);
  next_pause_ = absl::ToUnixNanos(absl::Now() + kTimeSlice);
}

}  // namespace rulecov
