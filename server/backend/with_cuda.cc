#include "core/base/status_macros.h"
#include "core/cpu/cpu_backend.h"
#include "server/backend/gpu/assemble.h"
#include "server/backend/with_gpus.h"

namespace rulecov {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackendWithGpus(const BackendOptions& options) {
  RULECOV_ASSIGN_OR_RETURN(auto gpus, gpu::FindGpus());
  // The devices' planners live in host memory, so they take a share of the cache. Each device has
  // one at work, and as much again in idle ones.
  const size_t planner_bytes = options.cache_bytes / 4;
  const CpuOptions cpu{.threads = options.threads,
                       .cache_bytes = options.cache_bytes - planner_bytes};
  const gpu::GpuOptions each_gpu{.memory_bytes = options.gpu_memory_bytes,
                                 .planner_bytes = planner_bytes / (2 * gpus.size())};
  return gpu::AssembleBackend(options.choice, MakeCpuBackend(cpu), std::move(gpus), each_gpu);
}

}  // namespace rulecov
