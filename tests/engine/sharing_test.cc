// Jobs that share the cores and a small memory budget.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "absl/time/clock.h"
#include "core/cpu/cpu_backend.h"
#include "core/cpu/run_control.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/random_task.h"

namespace rulecov::testing {
namespace {

using ::testing::ElementsAre;

// Bitmaps for its one rule take over 4 MiB, and a plain walk less than 2.
std::shared_ptr<const CheckedBatch> PathsOnALargeGraph() {
  Task task = ParseTask("", "", R"(f(X,Y) :- e(X,A), e(A,Y), X \= A.)");
  for (int64_t node = 0; node < 100'000; ++node) task.facts[{"e", 2}].push_back({node, node + 1});
  task.facts[{"e", 2}].push_back({int64_t{5}, int64_t{5}});
  task.examples[{"f", 2}] = {{{int64_t{1}, int64_t{3}}}, {{int64_t{5}, int64_t{6}}}};
  return BatchOf(task);
}

TEST(Sharing, ConcurrentJobsEqualTheOracleUnderAnyBudget) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    const Task task = RandomTask(seed, {.rules = 150});
    const ResultChunk expected = OracleScores(task);
    const auto batch = BatchOf(task);
    const auto backend = MakeCpuBackend({.threads = 3, .cache_bytes = size_t{seed} * 100'000});
    // Enough for about one workspace.
    MemoryBudget budget(1'300'000);
    std::vector<std::jthread> jobs;
    for (const Strategy strategy :
         {Strategy::kAuto, Strategy::kWalk, Strategy::kSweep, Strategy::kProducts}) {
      jobs.emplace_back([&, strategy] {
        MemoryAccount account{budget};
        const auto scores =
            ScoreAll(*backend, batch,
                     {.mode = CoverageMode{true}, .memory = &account, .strategy = strategy});
        ASSERT_EQ(scores.status(), absl::OkStatus()) << "seed " << seed;
        EXPECT_EQ(Difference(task, expected, *scores), "") << "seed " << seed;
      });
    }
    jobs.clear();
    EXPECT_EQ(budget.reserved(), 0);
    EXPECT_LE(backend->Devices()[0].memory_used_bytes, seed * 100'000);
  }
}

TEST(Sharing, ARuleDoesWithoutBitmapsBeforeItIsRefused) {
  const auto batch = PathsOnALargeGraph();
  const auto score = [&](size_t bytes) {
    MemoryBudget budget(bytes);
    MemoryAccount account{budget};
    return ScoreAll(*MakeCpuBackend({.threads = 2, .cache_bytes = 0}), batch, {.memory = &account});
  };
  const auto walked = score(2 << 20);
  ASSERT_EQ(walked.status(), absl::OkStatus());
  EXPECT_THAT(walked->positives, ElementsAre(1));
  EXPECT_THAT(walked->negatives, ElementsAre(0));
  const Refusal refusal = RefusalOf(score(50'000).status()).value();
  EXPECT_EQ(refusal.reason, reason::kLargerThanMemory.name);
  EXPECT_EQ(refusal.place.pattern, 0);
}

TEST(Sharing, AJobWaitsForWorkThatHoldsTheMemoryButKeepsItsDeadline) {
  const auto batch = PathsOnALargeGraph();
  const auto backend = MakeCpuBackend({.cache_bytes = 0});
  MemoryBudget budget(32 << 20);
  MemoryAccount account{budget};
  Reservation other_work(budget, MemoryUse::kWork);
  ASSERT_TRUE(other_work.Grow(budget.limit()).ok());
  const auto late = ScoreAll(
      *backend, batch, {.deadline = absl::Now() + absl::Milliseconds(20), .memory = &account});
  EXPECT_THAT(late->unfinished, ElementsAre(0));

  const auto end_other_work = [&](absl::FunctionRef<void()> wait) {
    other_work.ShrinkTo(0);
    wait();
  };
  EXPECT_THAT(ScoreAll(*backend, batch, {.pause = end_other_work, .memory = &account})->positives,
              ElementsAre(1));
}

TEST(Sharing, AJobDoesNotWaitForMemoryThatNoWorkHolds) {
  MemoryBudget budget(32 << 20);
  MemoryAccount account{budget};
  Reservation upload(budget, MemoryUse::kUploads);
  ASSERT_TRUE(upload.Grow(budget.limit()).ok());
  const auto scores =
      ScoreAll(*MakeCpuBackend({.cache_bytes = 0}), PathsOnALargeGraph(), {.memory = &account});
  EXPECT_TRUE(HasReason(scores.status(), reason::kMemoryExhausted));
}

TEST(Sharing, AllThreadsOfAJobRestWhileItPauses) {
  std::atomic<int> steps = 0;
  std::atomic<int> pauses = 0;
  const auto pause = [&](absl::FunctionRef<void()> /*wait*/) {
    const int before = steps;
    absl::SleepFor(absl::Milliseconds(2));
    // The other thread may have been past its question.
    EXPECT_LE(steps, before + 1);
    ++pauses;
  };
  RunControl control(2, {.pause = pause});
  control.ForEach(2, [&](uint32_t /*thread*/) {
    while (!control.ShouldStop() && pauses < 10) ++steps;
  });
}

}  // namespace
}  // namespace rulecov::testing
