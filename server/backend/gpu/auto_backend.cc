#include "server/backend/gpu/auto_backend.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/base/mutex.h"
#include "core/base/status_macros.h"
#include "cuda/gpu_backend.h"

namespace rulecov::gpu {
namespace {

struct SharedPace {
  SharedPace(const GpuCosts& costs, const std::shared_ptr<const Dataset>& measured)
      : dataset(measured), pace(costs, measured->bytes()) {}

  const std::weak_ptr<const Dataset> dataset;
  Mutex mutex;
  Pace pace ABSL_GUARDED_BY(mutex);
};

struct Sides {
  std::shared_ptr<Backend> cpu;
  std::unique_ptr<Backend> gpu;
  std::function<absl::Time()> now;
};

class AutoJob final : public ScoreJob {
 public:
  AutoJob(const Sides& sides, std::shared_ptr<SharedPace> pace,
          std::shared_ptr<const CheckedBatch> batch, ScoreOptions options)
      : sides_(sides),
        pace_(std::move(pace)),
        batch_(std::move(batch)),
        options_(std::move(options)),
        answered_(batch_->size()),
        remaining_(options_.rules.empty() ? batch_->size() : options_.rules.size()) {}

  bool done() const override { return remaining_ == 0; }

  absl::StatusOr<ResultChunk> Next(absl::Duration slice) override {
    constexpr absl::Duration kTrialSlice = absl::Milliseconds(2);
    if (done()) return ResultChunk{.backend = "cpu"};
    Side side = side_;
    {
      const MutexLock lock(pace_->mutex);
      if (may_move_) side = pace_->pace.Choose(remaining_);
      if (may_move_ && pace_->pace.OnTrial(side)) slice = std::min(slice, kTrialSlice);
    }
    const absl::Time start = sides_.now();
    if (job_ == nullptr || side != side_) MoveTo(side);
    RULECOV_ASSIGN_OR_RETURN(ResultChunk chunk, job_->Next(slice));
    Account(chunk, sides_.now() - start);
    return chunk;
  }

 private:
  void MoveTo(Side side) {
    if (job_ != nullptr) {
      options_.rules = RulesOf(*batch_, options_);
      std::erase_if(options_.rules, [&](uint32_t rule) { return answered_[rule]; });
    }
    side_ = side;
    job_.reset();
    job_ = (side == Side::kCpu ? *sides_.cpu : *sides_.gpu).Start(batch_, options_);
  }

  void Account(const ResultChunk& chunk, absl::Duration elapsed) {
    for (const uint32_t rule : chunk.rules) answered_[rule] = true;
    for (const uint32_t rule : chunk.unfinished) answered_[rule] = true;
    const size_t count = chunk.rules.size() + chunk.unfinished.size();
    remaining_ -= count;
    // Once the GPU has handed its hard rules over, they stay where they are.
    const bool handed_over = side_ == Side::kGpu && chunk.backend == "cpu";
    may_move_ = !handed_over;
    if (handed_over) return;
    const MutexLock lock(pace_->mutex);
    pace_->pace.Record(side_, absl::ToDoubleSeconds(elapsed), count);
    // A move forgets what was spent on unanswered rules, so moves without answers are few.
    fruitless_moves_ += count == 0 && pace_->pace.Choose(remaining_) != side_ ? 1 : 0;
    may_move_ = count > 0 || fruitless_moves_ <= kMostFruitlessMoves;
  }

  static constexpr uint32_t kMostFruitlessMoves = 2;

  const Sides& sides_;
  const std::shared_ptr<SharedPace> pace_;
  const std::shared_ptr<const CheckedBatch> batch_;
  ScoreOptions options_;
  std::vector<bool> answered_;
  size_t remaining_;
  std::unique_ptr<ScoreJob> job_;
  Side side_ = Side::kCpu;
  bool may_move_ = true;
  uint32_t fruitless_moves_ = 0;
};

class AutoBackend final : public Backend {
 public:
  AutoBackend(Sides sides, const GpuCosts& costs) : sides_(std::move(sides)), costs_(costs) {}

  std::unique_ptr<ScoreJob> Start(std::shared_ptr<const CheckedBatch> batch,
                                  const ScoreOptions& options) override {
    if (NeedsCpu(options)) return sides_.cpu->Start(std::move(batch), options);
    std::shared_ptr<SharedPace> pace = PaceOf(batch->shared_dataset());
    return std::make_unique<AutoJob>(sides_, std::move(pace), std::move(batch), options);
  }

  void Forget(const Dataset& dataset) override {
    sides_.gpu->Forget(dataset);
    const MutexLock lock(mutex_);
    paces_.erase(dataset.id());
  }

  std::vector<DeviceState> Devices() const override {
    std::vector<DeviceState> devices = sides_.cpu->Devices();
    std::ranges::move(sides_.gpu->Devices(), std::back_inserter(devices));
    return devices;
  }

 private:
  std::shared_ptr<SharedPace> PaceOf(const std::shared_ptr<const Dataset>& dataset) {
    const MutexLock lock(mutex_);
    if (const auto found = paces_.find(dataset->id()); found != paces_.end()) return found->second;
    absl::erase_if(paces_, [](const auto& entry) { return entry.second->dataset.expired(); });
    return paces_[dataset->id()] = std::make_shared<SharedPace>(costs_, dataset);
  }

  const Sides sides_;
  const GpuCosts costs_;
  Mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<SharedPace>> paces_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Backend> MakeAutoBackend(std::shared_ptr<Backend> cpu, std::unique_ptr<Backend> gpu,
                                         const GpuCosts& costs, std::function<absl::Time()> now) {
  return std::make_unique<AutoBackend>(Sides{std::move(cpu), std::move(gpu), std::move(now)},
                                       costs);
}

}  // namespace rulecov::gpu
