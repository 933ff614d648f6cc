#pragma once

#include <condition_variable>
#include <list>

#include "absl/functional/function_ref.h"
#include "core/base/mutex.h"

namespace rulecov {

// Lets threads through one at a time, in the order in which they came. Thread-safe.
class Turnstile {
 public:
  // Runs `work` once all who came earlier have left, unless `give_up` becomes true first.
  void Pass(absl::FunctionRef<void()> work, absl::FunctionRef<bool()> give_up);

 private:
  Mutex mutex_;
  std::list<std::condition_variable> line_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rulecov
