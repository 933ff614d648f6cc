#include "cuda/make_backend.h"

#include <limits>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/score/cpu_backend.h"
#include "cuda/assemble.h"
#include "cuda/auto_backend.h"
#include "cuda/gpu_backend.h"
#include "cuda/startup_check.h"

namespace rulecov {
namespace {

absl::Status NoUsableGpu(const std::string& why) {
  return absl::FailedPreconditionError(absl::StrCat("the cuda back end has no usable GPU: ", why));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> gpu::AssembleBackend(
    BackendChoice choice, std::shared_ptr<Backend> cpu, std::vector<std::unique_ptr<Gpu>> gpus,
    const GpuOptions& options) {
  std::vector<std::shared_ptr<Worker>> workers;
  std::optional<GpuCosts> costs;
  std::string faults;
  for (uint32_t ordinal = 0; ordinal < gpus.size(); ++ordinal) {
    const auto& worker =
        workers.emplace_back(std::make_shared<Worker>(std::move(gpus[ordinal]), ordinal, options));
    if (worker->in_service()) {
      const absl::StatusOr<GpuCosts> checked = CheckAgainstCpu(worker, cpu);
      if (!checked.ok()) worker->TakeOutOfService(checked.status());
      if (worker->in_service() && !costs) costs = *checked;
    }
    if (worker->in_service()) continue;
    absl::StrAppend(&faults, faults.empty() ? "" : "; ", "device ", ordinal, ": ",
                    worker->State().fault);
  }
  if (choice == BackendChoice::kCuda && !costs) return NoUsableGpu(faults);
  std::unique_ptr<Backend> devices = MakeGpuBackend(std::move(workers), cpu);
  if (choice == BackendChoice::kCuda) return devices;
  constexpr GpuCosts kNever{.per_job = std::numeric_limits<double>::infinity()};
  return MakeAutoBackend(std::move(cpu), std::move(devices), costs.value_or(kNever));
}

absl::StatusOr<ChosenBackend> MakeBackend(const BackendOptions& options) {
  CpuOptions cpu{.threads = options.threads, .cache_bytes = options.cache_bytes};
  if (options.choice == BackendChoice::kCpu) return ChosenBackend{MakeCpuBackend(cpu)};
  auto gpus = gpu::FindGpus();
  if (!gpus.ok()) {
    std::string why(gpus.status().message());
    if (options.choice == BackendChoice::kCuda) return NoUsableGpu(why);
    return ChosenBackend{MakeCpuBackend(cpu), std::move(why)};
  }
  // The devices' planners live in host memory, so they take a share of the cache. Each device has
  // one at work, and as much again in idle ones.
  const size_t planner_bytes = options.cache_bytes / 4;
  cpu.cache_bytes -= planner_bytes;
  const gpu::GpuOptions gpu_options{.memory_bytes = options.gpu_memory_bytes,
                                    .planner_bytes = planner_bytes / (2 * gpus->size())};
  RULECOV_ASSIGN_OR_RETURN(auto backend, gpu::AssembleBackend(options.choice, MakeCpuBackend(cpu),
                                                              *std::move(gpus), gpu_options));
  return ChosenBackend{std::move(backend)};
}

}  // namespace rulecov
