// Memory, scheduling and faults of the GPU back end, over fake devices.
#include <gmock/gmock.h>

#include "tests/engine/support/random_task.h"
#include "tests/gpu/bench/flat_scan.h"
#include "tests/gpu/doubles/emulated_kernels.h"
#include "tests/gpu/fake_rig.h"
#include "tests/gpu/tasks.h"

namespace rulecov::gpu {
namespace {

GpuOptions WithMemory(size_t bytes) {
  GpuOptions options = kSmallGpuOptions;
  options.memory_bytes = bytes;
  return options;
}

size_t MemoryUsedBy(const SolvedTask& task) {
  FakeRig rig;
  task.ExpectRightOn(*rig.backend);
  return rig.state().memory_used_bytes;
}

TEST(WorkerTest, SpreadsABatchOverDevicesAndOverlapsCopiesWithKernels) {
  FakeRig rig(kSmallGpuOptions, 2);
  EXPECT_EQ(SolvedTask(testing::RandomTask(1, {.rules = 40})).ExpectRightOn(*rig.backend), 0);
  for (FakeControls& device : rig.devices) {
    EXPECT_GT(device.kernels_run["count"], 1);
    EXPECT_GT(device.overlapped_work, 0);
    EXPECT_EQ(device.queued, 0);
  }
}

TEST(WorkerTest, KeepsADatasetResidentAndAllocatesNothingInSteadyState) {
  GpuOptions options = kSmallGpuOptions;
  options.slab_bytes = 4096;
  FakeRig rig(options);
  const SolvedTask task(HubTask(3, 100));
  task.ExpectRightOn(*rig.backend);
  const FakeControls before = rig.device();
  task.ExpectRightOn(*rig.backend);
  EXPECT_LT(rig.device().uploaded_bytes - before.uploaded_bytes, 1000);
  EXPECT_GT(rig.state().cache_hits, 0);

  rig.backend->Forget(task.batch->dataset());
  EXPECT_EQ(rig.state().memory_used_bytes, 0);
  task.ExpectRightOn(*rig.backend);
  EXPECT_EQ(rig.device().allocations, before.allocations);
}

TEST(WorkerTest, HoldsNoDatasetAliveAndFreesWhatHasGone) {
  FakeRig rig;
  const SolvedTask small(HubTask(3, 5));
  std::weak_ptr<const Dataset> gone;
  {
    const SolvedTask large(HubTask(3, 100));
    gone = large.batch->shared_dataset();
    large.ExpectRightOn(*rig.backend);
  }
  EXPECT_TRUE(gone.expired());
  small.ExpectRightOn(*rig.backend);
  EXPECT_LT(rig.state().memory_used_bytes, 2 * MemoryUsedBy(small));
}

TEST(WorkerTest, EvictsAnotherDatasetToStayWithinItsBudget) {
  const std::array tasks = {SolvedTask(HubTask(3, 100)), SolvedTask(HubTask(3, 101))};
  const size_t budget = MemoryUsedBy(tasks[1]) * 3 / 2;
  FakeRig rig(WithMemory(budget));
  const size_t fixed = rig.device().live_bytes;
  for (size_t round = 0; round < 4; ++round) {
    EXPECT_EQ(tasks[round % 2].ExpectRightOn(*rig.backend), 0);
    EXPECT_LE(rig.device().live_bytes - fixed, budget);
  }
}

TEST(WorkerTest, SplitsABatchWhoseBitmapsDoNotFitTogether) {
  std::string facts;
  std::string rules;
  for (int i = 0; i < 40; ++i) {
    facts += "e(" + std::to_string(i) + "," + std::to_string(i % 2) + "). ";
    rules += "f(A) :- e(A,B), e(" + std::to_string(i) + ",B). ";
  }
  const SolvedTask task(testing::ParseTask(facts, "pos(f(1)). neg(f(2)). neg(f(4)).", rules));
  GpuOptions options = kSmallGpuOptions;
  options.chunk_rules = 1000;
  FakeRig roomy(options);
  task.ExpectRightOn(*roomy.backend);
  options.memory_bytes = roomy.state().memory_used_bytes * 3 / 4;
  FakeRig tight(options);
  EXPECT_EQ(task.ExpectRightOn(*tight.backend), 0);
  EXPECT_GT(tight.device().kernels_run["count"], roomy.device().kernels_run["count"]);
}

TEST(WorkerTest, StaysRightAndInServiceWithAnyAmountOfMemory) {
  const SolvedTask task(testing::RandomTask(2, {.rules = 12}));
  const size_t enough = MemoryUsedBy(task);
  for (const size_t bytes : {size_t{1}, enough / 8, enough / 3, enough / 2, enough * 3 / 4}) {
    FakeRig by_budget(WithMemory(bytes));
    FakeRig by_driver;
    by_driver.device().memory_bytes = by_driver.device().live_bytes + bytes;
    for (FakeRig* rig : {&by_budget, &by_driver}) {
      const size_t on_cpu = task.ExpectRightOn(*rig->backend, {.mode = CoverageMode{true}});
      EXPECT_TRUE(bytes > 1 || on_cpu > 0);
      EXPECT_TRUE(rig->state().in_service);
    }
  }
}

TEST(WorkerTest, StaysRightWithAnyAmountOfStaging) {
  const SolvedTask task(testing::RandomTask(3, {.rules = 12}));
  for (const size_t bytes : {8, 256, 1024, 2048, 4096}) {
    GpuOptions options = kSmallGpuOptions;
    options.staging_bytes = bytes;
    FakeRig rig(options);
    task.ExpectRightOn(*rig.backend, {.mode = CoverageMode{true}});
    EXPECT_TRUE(rig.state().in_service);
  }
}

// The planner's own indexes go with it, and new ones may take their host addresses.
TEST(WorkerTest, StaysRightWhenItsPlannerIsReplacedAfterEveryChunk) {
  GpuOptions options = kSmallGpuOptions;
  options.planner_bytes = 1;
  options.chunk_rules = 1;
  FakeRig rig(options);
  SolvedTask(testing::RandomTask(4, {.rules = 40}))
      .ExpectRightOn(*rig.backend, {.strategy = Strategy::kWalk});
}

TEST(WorkerTest, HandsOverEveryRuleThatRestsOnAFailedWalk) {
  testing::Task source = HubTask(6, 60);
  source.rules.insert(source.rules.end(), 10, source.rules.front());
  const SolvedTask task(std::move(source));
  GpuOptions no_work = kSmallGpuOptions;
  no_work.retry_work = 1;
  no_work.work_per_warp = 64 * kWorkPerTest;
  GpuOptions no_queue = kSmallGpuOptions;
  no_queue.deferred_lanes = 2;
  for (const GpuOptions& options : {no_work, no_queue}) {
    FakeRig rig(options);
    for (int round = 0; round < 2; ++round) {
      const size_t on_cpu = task.ExpectRightOn(*rig.backend, {.strategy = Strategy::kWalk});
      EXPECT_THAT(on_cpu, ::testing::AllOf(::testing::Ge(11), ::testing::Lt(13)));
    }
  }
}

TEST(WorkerTest, QueuesNoMoreChunksOnceCancelled) {
  FakeRig rig;
  const SolvedTask task(testing::RandomTask(5, {.rules = 40}));
  std::atomic<bool> cancelled = false;
  rig.device().on_launch = [&] { cancelled = true; };
  const auto scored = ScoreAll(*rig.backend, task.batch, {.cancelled = &cancelled});
  EXPECT_TRUE(absl::IsCancelled(scored.status()));
  EXPECT_EQ(rig.device().kernels_run["count"], 1);
  task.ExpectRightOn(*rig.backend);
}

// Calls `check` with a fresh rig for each runtime call that scoring a task in three chunks makes.
void ForEachRuntimeCall(const std::function<void(FakeRig&, const SolvedTask&, uint64_t)>& check) {
  const SolvedTask task(HubTask(3, 20));
  GpuOptions options = kSmallGpuOptions;
  options.chunk_rules = 1;
  options.staging_bytes = 8192;
  options.slab_bytes = 256;
  FakeRig counted(options);
  const uint64_t first = counted.device().calls;
  task.ExpectRightOn(*counted.backend);
  // The last call is a drain of a stream that has already given its results.
  for (uint64_t call = first; call + 1 < counted.device().calls; ++call) {
    SCOPED_TRACE(call);
    FakeRig rig(options);
    check(rig, task, call);
  }
}

TEST(WorkerTest, AStickyErrorAtAnyCallEndsItsServiceAndLosesNoCount) {
  ForEachRuntimeCall([](FakeRig& rig, const SolvedTask& task, uint64_t call) {
    rig.device().break_at_call = call;
    EXPECT_GT(task.ExpectRightOn(*rig.backend), 0);
    EXPECT_FALSE(rig.state().in_service);
    EXPECT_EQ(rig.state().fault, "fake: an illegal memory access");
    const uint64_t calls = rig.device().calls;
    EXPECT_EQ(task.ExpectRightOn(*rig.backend), task.batch->size());
    EXPECT_EQ(rig.device().calls, calls);
  });
}

TEST(WorkerTest, ALackOfMemoryAtAnyCallPasses) {
  ForEachRuntimeCall([](FakeRig& rig, const SolvedTask& task, uint64_t call) {
    rig.device().starve_call = call;
    task.ExpectRightOn(*rig.backend);
    EXPECT_EQ(task.ExpectRightOn(*rig.backend), 0);
  });
}

TEST(WorkerTest, OtherDevicesGoOnWhenOneBreaks) {
  FakeRig rig(kSmallGpuOptions, 2);
  const SolvedTask task(testing::RandomTask(1, {.rules = 30}));
  rig.device().break_at_call = rig.device().calls + 20;
  task.ExpectRightOn(*rig.backend);
  EXPECT_EQ(task.ExpectRightOn(*rig.backend), 0);
  EXPECT_FALSE(rig.backend->Devices()[0].in_service);
  EXPECT_TRUE(rig.backend->Devices()[1].in_service);
}

TEST(FlatScanTest, TheBenchmarksBaselineEqualsTheOracle) {
  const SolvedTask task(testing::RandomTask(6, {.examples = 60, .atoms = 3, .rules = 15}));
  FakeControls controls;
  const FlatScanResult result =
      RunFlatScan(*MakeFakeGpu(controls), EmulatedFlatScan(), *task.batch, task.right.rules)
          .value();
  for (const uint32_t rule : task.right.rules) {
    EXPECT_EQ(result.counts[rule].positives, task.right.positives[rule]);
    EXPECT_EQ(result.counts[rule].negatives, task.right.negatives[rule]);
  }
}

}  // namespace
}  // namespace rulecov::gpu
