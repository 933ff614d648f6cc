#pragma once

#include <mutex>

#include "absl/base/thread_annotations.h"

// std::mutex, with the annotations that clang's thread-safety analysis reads. Abseil's own mutex
// has them too, but ThreadSanitizer cannot see into its packaged build.
namespace rulecov {

class ABSL_LOCKABLE Mutex {
  friend class MutexLock;
  std::mutex mutex_;
};

// A std::condition_variable waits on it.
class ABSL_SCOPED_LOCKABLE MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : unique_lock(mutex.mutex_) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() = default;
};

}  // namespace rulecov
