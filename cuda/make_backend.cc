#include "cuda/make_backend.h"

#include "core/score/cpu_backend.h"

namespace rulecov {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const BackendOptions& options) {
  if (options.choice == BackendChoice::kCuda) {
    return absl::FailedPreconditionError("this build of rulecov has no CUDA back end");
  }
  return MakeCpuBackend({.threads = options.threads, .cache_bytes = options.cache_bytes});
}

}  // namespace rulecov
