#include "server/backend/with_gpus.h"

namespace rulecov {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackendWithGpus(const BackendOptions& /*options*/) {
  return absl::FailedPreconditionError("this rulecov was built without CUDA");
}

}  // namespace rulecov
