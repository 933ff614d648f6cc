#include "cuda/gpu_backend.h"

#include <algorithm>
#include <ranges>

#include "absl/time/clock.h"
#include "core/base/turnstile.h"

namespace rulecov::gpu {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(std::vector<std::shared_ptr<Worker>> workers, std::shared_ptr<Backend> cpu)
      : workers_(std::move(workers)), cpu_(std::move(cpu)) {}

  std::unique_ptr<ScoreJob> Start(std::shared_ptr<const CheckedBatch> batch,
                                  const ScoreOptions& options) override;

  void Forget(const Dataset& dataset) override {
    cpu_->Forget(dataset);
    for (const auto& worker : workers_) worker->Forget(dataset);
  }

  std::vector<DeviceState> Devices() const override {
    std::vector<DeviceState> devices;
    devices.reserve(workers_.size());
    for (const auto& worker : workers_) devices.push_back(worker->State());
    return devices;
  }

  // Works for about `slice`, and leaves nothing queued.
  void Run(Assignment& assignment, absl::Duration slice) {
    const ScoreOptions& options = assignment.options;
    const auto stopped = [&] {
      return (options.cancelled != nullptr && *options.cancelled) ||
             absl::Now() >= options.deadline;
    };
    const auto work = [&] {
      const absl::Time end = absl::Now() + slice;
      do {
        AdvanceAll(assignment);
      } while (assignment.wants_more() && absl::Now() < end && !stopped());
      for (const auto& worker : workers_) worker->Finish(assignment);
    };
    turnstile_.Pass(work, stopped);
  }

  Backend& cpu() { return *cpu_; }

 private:
  void AdvanceAll(Assignment& assignment) {
    const size_t serving = std::ranges::count_if(workers_, &Worker::in_service);
    if (serving == 0) {
      while (!assignment.pending.empty()) assignment.HandOverNext();
      return;
    }
    const size_t share = DivideUp(assignment.pending.size(), serving);
    for (const auto& worker : workers_) {
      if (worker->in_service() && assignment.wants_more()) worker->Advance(assignment, share);
    }
  }

  const std::vector<std::shared_ptr<Worker>> workers_;
  const std::shared_ptr<Backend> cpu_;
  Turnstile turnstile_;  // Jobs use the workers one at a time.
};

// The devices go first, then the CPU with what they left.
class GpuJob final : public ScoreJob {
 public:
  GpuJob(GpuBackend& backend, std::shared_ptr<const CheckedBatch> batch, ScoreOptions options)
      : backend_(backend),
        batch_(std::move(batch)),
        options_(std::move(options)),
        rules_(RulesOf(*batch_, options_)),
        assignment_{*batch_, options_, rules_} {}

  bool done() const override {
    return assignment_.pending.empty() && assignment_.for_cpu.empty() &&
           (cpu_job_ == nullptr || cpu_job_->done());
  }

  absl::StatusOr<ResultChunk> Next(absl::Duration slice) override {
    if (cancelled()) return absl::CancelledError("the batch was cancelled");
    if (assignment_.pending.empty()) return NextOnCpu(slice);
    if (absl::Now() < options_.deadline) {
      backend_.Run(assignment_, slice);
    } else {
      const auto late = std::exchange(assignment_.pending, {});
      assignment_.results.unfinished.assign(late.begin(), late.end());
    }
    if (cancelled()) return absl::CancelledError("the batch was cancelled");
    assignment_.bitset_bytes = 0;
    assignment_.results.backend = "cuda";
    return std::exchange(assignment_.results, {});
  }

 private:
  bool cancelled() const { return options_.cancelled != nullptr && *options_.cancelled; }

  absl::StatusOr<ResultChunk> NextOnCpu(absl::Duration slice) {
    if (cpu_job_ == nullptr) {
      if (assignment_.for_cpu.empty()) return ResultChunk{.backend = "cuda"};
      options_.rules = std::exchange(assignment_.for_cpu, {});
      std::ranges::sort(options_.rules);
      cpu_job_ = backend_.cpu().Start(batch_, options_);
    }
    return cpu_job_->Next(slice);
  }

  GpuBackend& backend_;
  const std::shared_ptr<const CheckedBatch> batch_;
  ScoreOptions options_;
  const std::vector<uint32_t> rules_;
  Assignment assignment_;
  std::unique_ptr<ScoreJob> cpu_job_;
};

std::unique_ptr<ScoreJob> GpuBackend::Start(std::shared_ptr<const CheckedBatch> batch,
                                            const ScoreOptions& options) {
  if (NeedsCpu(options)) return cpu_->Start(std::move(batch), options);
  return std::make_unique<GpuJob>(*this, std::move(batch), options);
}

}  // namespace

std::unique_ptr<Backend> MakeGpuBackend(std::vector<std::shared_ptr<Worker>> workers,
                                        std::shared_ptr<Backend> cpu) {
  return std::make_unique<GpuBackend>(std::move(workers), std::move(cpu));
}

bool NeedsCpu(const ScoreOptions& options) {
  return !std::holds_alternative<CoverageMode>(options.mode);
}

std::vector<uint32_t> RulesOf(const CheckedBatch& batch, const ScoreOptions& options) {
  if (!options.rules.empty()) return options.rules;
  return std::views::iota(0U, static_cast<uint32_t>(batch.size())) | std::ranges::to<std::vector>();
}

}  // namespace rulecov::gpu
