#include "server/backend/gpu/assemble.h"

#include <limits>
#include <optional>

#include "absl/strings/str_cat.h"
#include "cuda/gpu_backend.h"
#include "cuda/startup_check.h"
#include "server/backend/gpu/auto_backend.h"

namespace rulecov::gpu {

absl::StatusOr<std::unique_ptr<Backend>> AssembleBackend(BackendChoice choice,
                                                         std::shared_ptr<Backend> cpu,
                                                         std::vector<std::unique_ptr<Gpu>> gpus,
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
  if (choice == BackendChoice::kCuda && !costs) return absl::FailedPreconditionError(faults);
  std::unique_ptr<Backend> devices = MakeGpuBackend(std::move(workers), cpu);
  if (choice == BackendChoice::kCuda) return devices;
  constexpr GpuCosts kNever{.per_job = std::numeric_limits<double>::infinity()};
  return MakeAutoBackend(std::move(cpu), std::move(devices), costs.value_or(kNever));
}

}  // namespace rulecov::gpu
