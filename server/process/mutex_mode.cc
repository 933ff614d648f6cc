#include "absl/synchronization/mutex.h"

namespace rulecov {
namespace {

// Debian builds Abseil with deadlock detection on. It makes each of gRPC's many locks update one
// global graph.
[[maybe_unused]] const bool kDeadlockDetectionIsOff = [] {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return true;
}();

}  // namespace
}  // namespace rulecov
