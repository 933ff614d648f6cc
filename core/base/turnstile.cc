#include "core/base/turnstile.h"

#include <chrono>

#include "absl/cleanup/cleanup.h"

namespace rulecov {

void Turnstile::Pass(absl::FunctionRef<void()> work, absl::FunctionRef<bool()> give_up) {
  constexpr std::chrono::milliseconds kGiveUpInterval(5);
  std::list<std::condition_variable>::iterator place;
  const absl::Cleanup leave = [&] {
    const MutexLock lock(mutex_);
    line_.erase(place);
    if (!line_.empty()) line_.front().notify_one();
  };
  {
    MutexLock lock(mutex_);
    for (place = line_.emplace(line_.end()); place != line_.begin();) {
      if (give_up()) return;
      place->wait_for(lock, kGiveUpInterval);
    }
  }
  work();
}

}  // namespace rulecov
