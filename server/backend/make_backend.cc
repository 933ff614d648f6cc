#include "server/backend/make_backend.h"

#include "core/cpu/cpu_backend.h"
#include "server/backend/with_gpus.h"

namespace rulecov {

absl::StatusOr<ChosenBackend> MakeBackend(const BackendOptions& options) {
  std::string why_no_gpu;
  if (options.choice != BackendChoice::kCpu) {
    auto with_gpus = MakeBackendWithGpus(options);
    if (with_gpus.ok()) return ChosenBackend{*std::move(with_gpus)};
    why_no_gpu = std::string(with_gpus.status().message());
  }
  if (options.choice == BackendChoice::kCuda) {
    return absl::FailedPreconditionError("the cuda back end has no usable GPU: " + why_no_gpu);
  }
  return ChosenBackend{MakeCpuBackend({options.threads, options.cache_bytes}), why_no_gpu};
}

}  // namespace rulecov
