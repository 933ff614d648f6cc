#include "cuda/runtime.h"

namespace rulecov::gpu {

absl::StatusOr<std::vector<std::unique_ptr<Gpu>>> FindGpus() {
  return absl::FailedPreconditionError("this rulecov was built without CUDA");
}

}  // namespace rulecov::gpu
