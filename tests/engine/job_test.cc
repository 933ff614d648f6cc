#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/cpu/cpu_backend.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/random_task.h"

namespace rulecov::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Edges between all nodes that lie in different parts.
std::string PartiteGraph(int parts, int part_size) {
  std::string facts;
  for (int from = 0; from < parts * part_size; ++from) {
    for (int to = 0; to < parts * part_size; ++to) {
      if (from % parts != to % parts) absl::StrAppend(&facts, "e(", from, ",", to, ").\n");
    }
  }
  return facts;
}

std::string Chain(int length) {
  std::vector<std::string> atoms;
  atoms.reserve(length);
  for (int i = 0; i < length; ++i) atoms.push_back(absl::StrCat("e(V", i, ",V", i + 1, ")"));
  return absl::StrJoin(atoms, ",");
}

// A clique on 8 nodes, which a 7-partite graph lacks, between two easy rules.
std::shared_ptr<const CheckedBatch> HopelessBetweenEasyRules() {
  std::vector<std::string> clique;
  for (int i = 0; i < 8; ++i) {
    for (int j = 0; j < i; ++j) clique.push_back(absl::StrCat("e(V", j, ",V", i, ")"));
  }
  return BatchOf(ParseTask(
      PartiteGraph(7, 30), "pos(f(0)).",
      absl::StrCat("f(X):-e(X,_). f(V0):-", absl::StrJoin(clique, ","), ". f(X):-e(X,X).")));
}

void ExpectOnlyTheHopelessRuleUnfinished(const ScoreOptions& options) {
  const auto scores =
      ScoreAll(*MakeCpuBackend({.threads = 2}), HopelessBetweenEasyRules(), options);
  EXPECT_THAT(scores->rules, ElementsAre(0, 2));
  EXPECT_THAT(scores->positives, ElementsAre(1, 0));
  EXPECT_THAT(scores->unfinished, ElementsAre(1));
}

TEST(Job, MarksARulePastItsWorkBudget) {
  ExpectOnlyTheHopelessRuleUnfinished({.work_budget = 50'000'000});
}

TEST(Job, MarksARulePastTheDeadline) {
  ExpectOnlyTheHopelessRuleUnfinished(
      {.work_budget = ~uint64_t{0}, .deadline = absl::Now() + absl::Seconds(2)});
}

TEST(Job, MarksEverythingAfterAPastDeadline) {
  const auto scores = ScoreAll(*MakeCpuBackend({}), HopelessBetweenEasyRules(),
                               {.deadline = absl::Now() - absl::Seconds(1)});
  EXPECT_THAT(scores->rules, IsEmpty());
  EXPECT_THAT(scores->unfinished, ElementsAre(0, 1, 2));
}

TEST(Job, EndsWhenCancelled) {
  const auto batch = HopelessBetweenEasyRules();
  std::atomic<bool> cancelled = false;
  const std::jthread canceller([&] {
    absl::SleepFor(absl::Milliseconds(100));
    cancelled = true;
  });
  const auto scores =
      ScoreAll(*MakeCpuBackend({}), batch, {.work_budget = ~uint64_t{0}, .cancelled = &cancelled});
  EXPECT_EQ(scores.status().code(), absl::StatusCode::kCancelled);
}

TEST(Job, PausesWithinAHardRule) {
  std::atomic<bool> cancelled = false;
  int pauses = 0;
  const auto pause = [&](absl::FunctionRef<void()> /*wait*/) { cancelled = ++pauses >= 5; };
  const auto backend = MakeCpuBackend({.threads = 2});
  const auto job =
      backend->Start(HopelessBetweenEasyRules(),
                     {.work_budget = ~uint64_t{0}, .cancelled = &cancelled, .pause = pause});
  // All five must come within one slice.
  while (job->Next(absl::ZeroDuration()).ok()) pauses = 0;
  EXPECT_TRUE(cancelled);
}

TEST(Job, LeavesNothingWrongInTheCacheWhenCutShort) {
  const Task task =
      RandomTask(2, {.values = 1'500, .facts = 40'000, .examples = 20'000, .atoms = 3});
  const auto batch = BatchOf(task);
  const auto expected = ScoreAll(*MakeCpuBackend({}), batch);
  const auto backend = MakeCpuBackend({});
  for (int micros = 20; micros < 4'000; micros += micros / 8) {
    ASSERT_TRUE(
        ScoreAll(*backend, batch, {.deadline = absl::Now() + absl::Microseconds(micros)}).ok());
  }
  EXPECT_EQ(Difference(task, *expected, *ScoreAll(*backend, batch)), "");
}

TEST(Job, AnswersExactlyOrNotAtAllUnderAnyBudget) {
  const Task task = RandomTask(7, {.rules = 200});
  const ResultChunk expected = OracleScores(task);
  size_t unfinished = 0;
  for (const uint64_t budget : {1, 300, 3'000, 30'000}) {
    const auto scores = ScoreAll(*MakeCpuBackend({}), BatchOf(task), {.work_budget = budget});
    EXPECT_EQ(scores->rules.size() + scores->unfinished.size(), task.rules.size());
    unfinished += scores->unfinished.size();
    for (size_t i = 0; i < scores->rules.size(); ++i) {
      EXPECT_EQ(scores->positives[i], expected.positives[scores->rules[i]]);
      EXPECT_EQ(scores->negatives[i], expected.negatives[scores->rules[i]]);
    }
  }
  EXPECT_GT(unfinished, 0);
}

TEST(Job, SolvesLongChainsWithLittleWork) {
  const auto batch = BatchOf(ParseTask(PartiteGraph(40, 1) + "q(z). e(z,0).",
                                       "pos(f(0)). pos(g(0,1)). neg(g(0,z)).",
                                       absl::StrCat("f(V0):-", Chain(31), ". f(V0):-", Chain(31),
                                                    ",q(V31). g(V0,V32):-", Chain(32), ".")));
  for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk}) {
    const auto scores =
        ScoreAll(*MakeCpuBackend({}), batch, {.work_budget = 10'000'000, .strategy = strategy});
    EXPECT_THAT(scores->positives, ElementsAre(1, 0, 1));
    EXPECT_THAT(scores->negatives, ElementsAre(0, 0, 0));
  }
}

TEST(Job, ReportsEachRuleOnceInShortSlices) {
  const Task task = RandomTask(1, {.rules = 500});
  const auto backend = MakeCpuBackend({.threads = 3});
  std::vector<int> reports(task.rules.size());
  int slices = 0;
  for (const auto job = backend->Start(BatchOf(task), {}); !job->done(); ++slices) {
    const auto chunk = job->Next(absl::ZeroDuration());
    for (const uint32_t rule : chunk->rules) ++reports[rule];
  }
  EXPECT_THAT(reports, ::testing::Each(1));
  EXPECT_GT(slices, 10);
}

TEST(Job, ScoresOnlyTheRulesAskedFor) {
  const Task task = RandomTask(1);
  const ResultChunk expected = OracleScores(task);
  const auto scores = ScoreAll(*MakeCpuBackend({}), BatchOf(task), {.rules = {40, 3}});
  EXPECT_THAT(scores->rules, ElementsAre(3, 40));
  EXPECT_THAT(scores->positives, ElementsAre(expected.positives[3], expected.positives[40]));
}

TEST(Cache, KeepsWithinItsBudgetAndForgets) {
  constexpr size_t kBudget = 6 << 20;
  const auto backend = MakeCpuBackend({.cache_bytes = kBudget});
  std::vector<std::shared_ptr<const CheckedBatch>> batches;
  for (uint32_t seed = 0; seed < 12; ++seed) {
    batches.push_back(BatchOf(RandomTask(seed, {.values = 300, .facts = 2'000, .rules = 400})));
    ASSERT_TRUE(ScoreAll(*backend, batches.back()).ok());
    EXPECT_LE(backend->Devices()[0].memory_used_bytes, kBudget);
  }
  EXPECT_GT(backend->Devices()[0].cache_hits, 0);
  for (const auto& batch : batches) backend->Forget(batch->dataset());
  EXPECT_EQ(backend->Devices()[0].memory_used_bytes, 0);
}

}  // namespace
}  // namespace rulecov::testing
