// Which back end a process gets, and where `auto` sends its batches.
#include <gmock/gmock.h>

#include "core/cpu/cpu_backend.h"
#include "cuda/gpu_backend.h"
#include "server/backend/gpu/assemble.h"
#include "server/backend/gpu/auto_backend.h"
#include "tests/gpu/doubles/fake_gpu.h"
#include "tests/gpu/tasks.h"

namespace rulecov::gpu {
namespace {

using ::testing::HasSubstr;

// With the product's work, so that the start-up check meets the kernels as it does on a device.
absl::StatusOr<std::unique_ptr<Backend>> Assemble(BackendChoice choice,
                                                  std::span<FakeControls> devices) {
  std::vector<std::unique_ptr<Gpu>> gpus;
  for (FakeControls& device : devices) gpus.push_back(MakeFakeGpu(device));
  return AssembleBackend(choice, MakeCpuBackend({}), std::move(gpus),
                         {.slab_bytes = 1 << 16, .staging_bytes = 1 << 18, .deferred_lanes = 256});
}

TEST(StartUpTest, WithoutAGpuAutoIsTheCpuAndCudaIsAnError) {
  const auto gpus = FindGpus();
  const auto cuda = MakeBackend({BackendChoice::kCuda});
  ASSERT_EQ(cuda.ok(), gpus.ok()) << cuda.status();
  EXPECT_EQ(MakeBackend({})->backend->Devices().size(), 1 + (gpus.ok() ? gpus->size() : 0));
  EXPECT_EQ(MakeBackend({})->why_no_gpu, std::string(gpus.status().message()));
  if (gpus.ok()) return;
  EXPECT_EQ(cuda.status().message(),
            "the cuda back end has no usable GPU: " + std::string(gpus.status().message()));
}

TEST(StartUpTest, TheCheckCatchesAnyKernelThatDoesNothing) {
  for (const char* kernel : {"fill", "scan", "gather", "product", "walk", "retry", "count"}) {
    std::array devices = {FakeControls{.skipped_kernel = kernel}};
    EXPECT_THAT(std::string(Assemble(BackendChoice::kCuda, devices).status().message()),
                HasSubstr("device 0: the device disagrees with the CPU"))
        << kernel;
  }
}

TEST(StartUpTest, CudaServesFromTheDevicesThatPass) {
  std::array devices = {FakeControls{.break_at_call = 0}, FakeControls{}};
  const auto backend = Assemble(BackendChoice::kCuda, devices).value();
  const std::vector<DeviceState> states = backend->Devices();
  ASSERT_EQ(states.size(), 2);
  EXPECT_FALSE(states[0].in_service);
  EXPECT_EQ(states[1].ordinal, 1);
  EXPECT_EQ(states[1].memory_used_bytes, 0);
  EXPECT_EQ(SolvedTask(HubTask(3, 5)).ExpectRightOn(*backend), 0);
}

TEST(StartUpTest, AutoFallsBackToTheCpuAndSaysWhy) {
  std::array devices = {FakeControls{.memory_bytes = 100}, FakeControls{.break_at_call = 30}};
  const auto backend = Assemble(BackendChoice::kAuto, devices).value();
  const std::vector<DeviceState> states = backend->Devices();
  ASSERT_EQ(states.size(), 3);
  EXPECT_TRUE(states[0].in_service);
  EXPECT_THAT(states[1].fault, HasSubstr("out of memory"));
  EXPECT_THAT(states[2].fault, HasSubstr("illegal memory access"));
  EXPECT_EQ(SolvedTask(HubTask(3, 5)).ExpectRightOn(*backend), 3);
}

// Answers rules at a set pace on a simulated clock.
struct PacedBackend final : Backend {
  struct Job final : ScoreJob {
    Job(PacedBackend& owner, std::vector<uint32_t> rules)
        : backend(owner), pending(std::move(rules)) {}

    bool done() const override { return pending.empty(); }
    absl::StatusOr<ResultChunk> Next(absl::Duration slice) override {
      ResultChunk chunk{.backend = backend.name};
      const absl::Time end = backend.now + slice;
      backend.now += backend.per_slice + std::exchange(backend.once, absl::ZeroDuration());
      do {
        backend.now += backend.per_rule;
        chunk.rules.push_back(pending.back());
        pending.pop_back();
      } while (!done() && backend.now < end);
      return chunk;
    }

    PacedBackend& backend;
    std::vector<uint32_t> pending;
  };

  PacedBackend(std::string_view side, absl::Time& clock) : name(side), now(clock) {}

  std::unique_ptr<ScoreJob> Start(std::shared_ptr<const CheckedBatch> batch,
                                  const ScoreOptions& options) override {
    return std::make_unique<Job>(*this, RulesOf(*batch, options));
  }
  void Forget(const Dataset& /*dataset*/) override {}
  std::vector<DeviceState> Devices() const override { return {}; }

  std::string_view name;
  absl::Time& now;
  absl::Duration per_rule;
  absl::Duration per_slice;
  absl::Duration once;
};

class AutoTest : public ::testing::Test {
 protected:
  AutoTest() {
    gpu_->per_slice = absl::Microseconds(50);
    gpu_->once = absl::Milliseconds(10);
    const double per_byte = 10e-3 / testing::DatasetOf(task_)->bytes();
    backend_ = MakeAutoBackend(cpu_, std::unique_ptr<Backend>(gpu_), {50e-6, 0.5e-6, per_byte},
                               [this] { return now_; });
  }

  // Returns the simulated time of the jobs over the least that either side needs for them.
  double Slowdown(double cpu_microseconds, double gpu_microseconds, size_t rules, int jobs = 1) {
    cpu_->per_rule = absl::Microseconds(cpu_microseconds);
    gpu_->per_rule = absl::Microseconds(gpu_microseconds);
    const absl::Duration least =
        std::min(cpu_->per_rule * rules * jobs,
                 gpu_->once + (gpu_->per_slice + gpu_->per_rule * rules) * jobs);
    task_.rules.resize(rules, task_.rules.back());
    const auto batch = testing::BatchOf(task_, dataset_);
    const absl::Time start = now_;
    for (int i = 0; i < jobs; ++i) {
      std::vector<int> answers(rules);
      for (const auto job = backend_->Start(batch, {}); !job->done();) {
        const ResultChunk chunk = job->Next(absl::Milliseconds(20)).value();
        for (const uint32_t rule : chunk.rules) ++answers[rule];
      }
      EXPECT_EQ(std::ranges::count(answers, 1), rules);
    }
    return absl::FDivDuration(now_ - start, least);
  }

  testing::Task task_ = HubTask(3, 5);
  std::shared_ptr<const Dataset> dataset_ = testing::DatasetOf(task_);
  absl::Time now_;
  std::shared_ptr<PacedBackend> cpu_ = std::make_shared<PacedBackend>("cpu", now_);
  PacedBackend* gpu_ = new PacedBackend("cuda", now_);
  std::unique_ptr<Backend> backend_;
};

TEST_F(AutoTest, KeepsCheapRulesOnTheCpu) { EXPECT_EQ(Slowdown(0.5, 0.6, 20'000), 1); }

TEST_F(AutoTest, KeepsSingleQuestionsOnTheCpu) { EXPECT_EQ(Slowdown(20, 1, 1, 2000), 1); }

TEST_F(AutoTest, MovesCostlyRulesToTheGpu) { EXPECT_LT(Slowdown(2000, 100, 5000), 1.1); }

TEST_F(AutoTest, ComesBackFromAGpuThatIsSlower) { EXPECT_LT(Slowdown(100, 400, 5000), 1.1); }

TEST_F(AutoTest, LearnsAcrossSmallBatches) { EXPECT_LT(Slowdown(500, 50, 10, 2000), 1.1); }

TEST_F(AutoTest, SendsQuestionsAndMeasuresToTheCpu) {
  ASSERT_LT(Slowdown(2000, 100, 5000), 1.1);
  const auto gpu_alone = MakeGpuBackend({}, cpu_);
  const ScoreOptions asking{QuestionMode{.questions = std::vector<Question>(task_.rules.size())}};
  const Pattern rule{{"h", task_.rules.front().head.terms}, task_.rules.front().body};
  const auto measures = CheckedBatch::CheckForMeasures(Flatten({&rule, 1}).value(), dataset_);
  const auto batch = testing::BatchOf(task_, dataset_);
  for (Backend* backend : {backend_.get(), gpu_alone.get()}) {
    EXPECT_EQ(backend->Start(batch, asking)->Next({}).value().backend, "cpu");
    EXPECT_EQ(backend->Start(measures.value(), {MeasureMode()})->Next({}).value().backend, "cpu");
  }
}

TEST_F(AutoTest, FollowsAChangeInTheRules) {
  EXPECT_LT(Slowdown(100, 400, 5000), 1.1);
  EXPECT_LT(Slowdown(400, 100, 20'000), 1.3);
  EXPECT_LT(Slowdown(20, 100, 20'000, 5), 1.3);
}

}  // namespace
}  // namespace rulecov::gpu
