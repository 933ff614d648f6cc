// What every back end must do. The `cuda` and `auto` instances need a GPU; the `emulated` ones run
// the same host code and kernel source over test doubles.
#include <gmock/gmock.h>

#include <thread>

#include "absl/time/clock.h"
#include "server/backend/gpu/auto_backend.h"
#include "server/backend/make_backend.h"
#include "tests/engine/support/random_task.h"
#include "tests/gpu/fake_rig.h"
#include "tests/gpu/tasks.h"

namespace rulecov::gpu {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::array kStrategies = {Strategy::kAuto, Strategy::kWalk, Strategy::kSemiJoin,
                                    Strategy::kProducts};

class Contract : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam().starts_with("emulated")) {
      rig_.emplace(kSmallGpuOptions, 2);
      backend_ = std::move(rig_->backend);
      if (GetParam() == "emulated") return;
      backend_ = MakeAutoBackend(rig_->cpu, std::move(backend_), {});
    } else if (GetParam() == "cpu") {
      backend_ = MakeBackend({BackendChoice::kCpu, 2}).value().backend;
    } else if (const auto gpus = FindGpus(); !gpus.ok()) {
      GTEST_SKIP() << gpus.status().message();
    } else {
      const auto choice = GetParam() == "cuda" ? BackendChoice::kCuda : BackendChoice::kAuto;
      auto made = MakeBackend({choice, 2});
      ASSERT_TRUE(made.ok()) << made.status();
      backend_ = std::move(made->backend);
    }
  }

  // Otherwise a device that broke would pass, with the CPU answering for it.
  void TearDown() override {
    if (backend_ == nullptr) return;
    for (const DeviceState& device : backend_->Devices()) EXPECT_EQ(device.fault, "");
  }

  bool only_gpus() const { return GetParam() == "cuda" || GetParam() == "emulated"; }
  uint32_t seeds() const { return GetParam() == "cuda" ? 40 : 6; }

  std::optional<FakeRig> rig_;
  std::unique_ptr<Backend> backend_;
};

INSTANTIATE_TEST_SUITE_P(Backends, Contract,
                         ::testing::Values("cpu", "emulated", "emulated_auto", "cuda", "auto"),
                         [](const auto& instance) { return instance.param; });

TEST_P(Contract, EqualsTheOracleUnderEveryStrategy) {
  size_t rules = 0;
  size_t on_cpu = 0;
  for (uint32_t seed = 0; seed < seeds(); ++seed) {
    const SolvedTask task(testing::RandomTask(seed, {.rules = 25}));
    for (const Strategy strategy : kStrategies) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", strategy " << int(strategy));
      backend_->Forget(task.batch->dataset());
      on_cpu += task.ExpectRightOn(*backend_,
                                   {.mode = CoverageMode{seed % 2 == 0}, .strategy = strategy});
      rules += task.batch->size();
    }
  }
  if (only_gpus()) {
    EXPECT_LE(on_cpu, rules / 50);
  }
}

TEST_P(Contract, StaysRightWithWarmCaches) {
  const SolvedTask task(testing::RandomTask(100, {.rules = 25}));
  for (const Strategy strategy : kStrategies) {
    for (const bool bitsets : {false, true}) {
      task.ExpectRightOn(*backend_, {.mode = CoverageMode{bitsets}, .strategy = strategy});
    }
  }
}

// Each kernel then has steps of several tiles. The oracle is too slow here, so the CPU stands in.
TEST_P(Contract, EqualsTheCpuOnLargerBitmaps) {
  const auto number = [](int64_t value) { return std::to_string(value); };
  constexpr int64_t kNodes = 17'000;
  std::string facts = "few(3). few(9000). few(16999). kind(0,1). kind(2,2). kind(150,1). ";
  std::string examples;
  for (int64_t node = 0; node < kNodes; ++node) {
    facts += "e(" + number(node) + "," + number(node * node % 331) + "). ";
    if (node % 5 != 0) facts += "p(" + number(node) + "). ";
    examples += (node < 100 ? "pos(f(" : "neg(f(") + number(node * 7 % kNodes) + ")). ";
  }
  const testing::Task task = testing::ParseTask(facts, examples,
                                                "f(A) :- e(A,B), p(B). "
                                                "f(A) :- few(B), e(B,A). "
                                                "f(A) :- \\+ p(A), e(A,B), kind(B,C), kind(C,_).");
  const auto batch = testing::BatchOf(task);
  const ResultChunk right =
      ScoreAll(*MakeCpuBackend({}), batch, {.mode = CoverageMode{true}}).value();
  for (const Strategy strategy : {Strategy::kSemiJoin, Strategy::kProducts}) {
    backend_->Forget(batch->dataset());
    const auto found =
        ScoreAll(*backend_, batch, {.mode = CoverageMode{true}, .strategy = strategy});
    EXPECT_EQ(testing::Difference(task, right, found.value()), "");
    EXPECT_TRUE(!only_gpus() || found->backend == "cuda");
  }
}

TEST_P(Contract, FindsTheLastNeighbourOfAHub) {
  const testing::Task task = HubTask(3, 700);
  const ResultChunk found =
      ScoreAll(*backend_, testing::BatchOf(task), {.strategy = Strategy::kWalk}).value();
  EXPECT_THAT(found.positives, ElementsAre(1, 1, 0));
  EXPECT_THAT(found.negatives, ElementsAre(0, 0, 0));
  EXPECT_TRUE(!only_gpus() || found.backend == "cuda");
}

TEST_P(Contract, ScoresEachRequestsOwnExamples) {
  testing::Task task = testing::RandomTask(101, {.rules = 12});
  const auto dataset = testing::DatasetOf(task);
  for (int round = 0; round < 3; ++round) {
    for (auto& [head, examples] : task.examples) {
      std::swap(examples.positives, examples.negatives);
      if (!examples.positives.empty()) examples.positives.pop_back();
    }
    const DataSource own = testing::SourceOf({.examples = task.examples});
    const auto batch = CheckedBatch::Check(Flatten(task.rules).value(), dataset, &own).value();
    const ResultChunk found = ScoreAll(*backend_, batch, {.mode = CoverageMode{true}}).value();
    EXPECT_EQ(testing::Difference(task, testing::OracleScores(task), found), "");
  }
}

TEST_P(Contract, AnswersOnlyTheListedRulesAndEachOnce) {
  const SolvedTask task(testing::RandomTask(102, {.rules = 20}));
  ScoreOptions options;
  options.rules = {17, 2, 9, 3, 11, 12, 13, 14, 0};
  std::vector<uint32_t> seen;
  for (const auto job = backend_->Start(task.batch, options); !job->done();) {
    const ResultChunk chunk = job->Next(absl::ZeroDuration()).value();
    for (size_t i = 0; i < chunk.rules.size(); ++i) {
      seen.push_back(chunk.rules[i]);
      EXPECT_EQ(chunk.positives[i], task.right.positives[seen.back()]);
    }
  }
  EXPECT_THAT(seen, ::testing::UnorderedElementsAreArray(options.rules));
}

TEST_P(Contract, MarksAHardRuleUnfinishedAndAnswersTheRest) {
  // Seven parts hold no clique of eight, but only a very long search shows that.
  std::string facts;
  for (int a = 0; a < 84; ++a) {
    for (int b = 0; b < 84; ++b) {
      if (a % 7 != b % 7) facts += "e(" + std::to_string(a) + "," + std::to_string(b) + "). ";
    }
  }
  std::string clique = "f(A) :- e(A,B)";
  for (char a = 'A'; a <= 'H'; ++a) {
    for (char b = std::max<char>(a + 1, 'C'); b <= 'H'; ++b) {
      clique += std::string(", e(") + a + "," + b + ")";
    }
  }
  const auto batch = testing::BatchOf(
      testing::ParseTask(facts, "pos(f(0)).", clique + ". f(A) :- e(A,B), e(B,C), e(C,A)."));
  const ResultChunk found =
      ScoreAll(*backend_, batch, {.work_budget = 1'000'000, .strategy = Strategy::kWalk}).value();
  EXPECT_THAT(found.unfinished, ElementsAre(0));
  EXPECT_THAT(found.rules, ElementsAre(1));
  EXPECT_THAT(found.positives, ElementsAre(1));
}

TEST_P(Contract, MarksRulesUnfinishedAtTheDeadline) {
  const auto batch = testing::BatchOf(HubTask(3, 5));
  const ResultChunk found = ScoreAll(*backend_, batch, {.deadline = absl::Now()}).value();
  EXPECT_THAT(found.unfinished, ElementsAre(0, 1, 2));
  EXPECT_THAT(found.rules, IsEmpty());
}

TEST_P(Contract, StopsWhenCancelledAndServesTheNextJob) {
  const SolvedTask task(testing::RandomTask(103, {.rules = 25}));
  std::atomic<bool> cancelled = false;
  const auto job = backend_->Start(task.batch, {.cancelled = &cancelled});
  cancelled = true;
  EXPECT_TRUE(absl::IsCancelled(job->Next(absl::Seconds(1)).status()));
  ASSERT_TRUE(backend_->Start(task.batch, {})->Next(absl::ZeroDuration()).ok());
  task.ExpectRightOn(*backend_);
}

TEST_P(Contract, ServesThreadsThatShareAndForgetDatasets) {
  const std::array tasks = {SolvedTask(testing::RandomTask(104, {.rules = 15})),
                            SolvedTask(testing::RandomTask(105, {.rules = 15}))};
  const auto serve = [&](size_t first) {
    for (size_t round = first; round < first + 2; ++round) {
      tasks[round % 2].ExpectRightOn(*backend_);
      backend_->Forget(tasks[first % 2].batch->dataset());
      EXPECT_FALSE(backend_->Devices().empty());
    }
  };
  const std::array threads = {std::jthread(serve, 0), std::jthread(serve, 1),
                              std::jthread(serve, 2)};
}

}  // namespace
}  // namespace rulecov::gpu
