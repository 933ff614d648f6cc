#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "core/cpu/cpu_backend.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/random_task.h"
#include "tests/reference/flat_scorer.h"

namespace rulecov::testing {
namespace {

constexpr Strategy kStrategies[] = {Strategy::kAuto, Strategy::kWalk, Strategy::kSemiJoin,
                                    Strategy::kSweep, Strategy::kProducts};
constexpr TaskSize kSeveralWords{.values = 200, .facts = 150, .examples = 150, .atoms = 3};
constexpr TaskSize kLongBodies{.values = 5, .facts = 10, .examples = 12, .atoms = 12};

void ExpectEveryStrategyGives(const ResultChunk& expected, const Task& task,
                              const std::shared_ptr<const CheckedBatch>& batch,
                              const CpuOptions& cpu) {
  for (const Strategy strategy : kStrategies) {
    const auto backend = MakeCpuBackend(cpu);
    // The cache is cold the first time, and warm after.
    for (const bool want_bitsets : {false, true, false}) {
      const auto scores =
          ScoreAll(*backend, batch, {.mode = CoverageMode{want_bitsets}, .strategy = strategy});
      ASSERT_EQ(scores->positive_bits.size(), want_bitsets ? scores->rules.size() : 0);
      ASSERT_EQ(Difference(task, expected, *scores), "")
          << "strategy " << static_cast<int>(strategy) << ", threads " << cpu.threads;
    }
  }
}

void ExpectEngineEqualsOracle(uint32_t seeds, const TaskSize& size, const CpuOptions& cpu) {
  for (uint32_t seed = 0; seed < seeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Task task = RandomTask(seed, size);
    ExpectEveryStrategyGives(OracleScores(task), task, BatchOf(task), cpu);
  }
}

TEST(RandomTasks, HaveAnswersOfEveryKind) {
  int partly_covering = 0;
  int headless_true = 0;
  for (uint32_t seed = 0; seed < 10; ++seed) {
    const Task task = RandomTask(seed);
    const ResultChunk scores = OracleScores(task);
    for (size_t i = 0; i < task.rules.size(); ++i) {
      headless_true += task.rules[i].head.terms.empty() && scores.positives[i] == 1 ? 1 : 0;
      const bool partly = scores.positives[i] > 1 && scores.positive_bits[i][0] != '\xFF';
      partly_covering += partly ? 1 : 0;
    }
  }
  EXPECT_GT(partly_covering, 60);
  EXPECT_GT(headless_true, 30);
}

TEST(FlatWalk, EqualsOracle) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    const Task task = RandomTask(seed);
    const ResultChunk expected = OracleScores(task);
    const auto batch = BatchOf(task);
    for (size_t i = 0; i < batch->size(); ++i) {
      SCOPED_TRACE(ToString(task.rules[i]));
      ASSERT_EQ(FlatCoverage(*batch, i),
                (CoverageCounts{expected.positives[i], expected.negatives[i]}));
      for (uint32_t example = 0; example < batch->examples(i).positives(); ++example) {
        ASSERT_EQ(FlatCovers(*batch, i, example),
                  (expected.positive_bits[i][example / 8] >> example % 8 & 1) != 0);
      }
    }
  }
}

TEST(Engine, EqualsOracle) { ExpectEngineEqualsOracle(80, {}, {}); }

TEST(Engine, EqualsOracleAcrossWords) { ExpectEngineEqualsOracle(6, kSeveralWords, {}); }

TEST(Engine, EqualsOracleOnLongBodies) { ExpectEngineEqualsOracle(20, kLongBodies, {}); }

TEST(Engine, EqualsOracleWhileEvicting) {
  for (const size_t cache_bytes : {0, 4'000, 250'000}) {
    ExpectEngineEqualsOracle(6, {}, {.threads = 2, .cache_bytes = cache_bytes});
  }
}

TEST(Engine, EqualsOracleOnSeveralThreads) {
  for (const int threads : {2, 7}) ExpectEngineEqualsOracle(3, {.rules = 600}, {threads});
}

TEST(Engine, EqualsOracleInEveryInstructionSet) {
  const Task task = RandomTask(3, kSeveralWords);
  const ResultChunk expected = OracleScores(task);
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    ExpectEveryStrategyGives(expected, task, BatchOf(task), {});
  }
}

// Too large for the oracle, and large enough that single steps are split over threads. The walk,
// which the tests above pin, stands in.
TEST(Engine, StrategiesAgreeOnLargeTasks) {
  for (const auto& [seed, values] : {std::pair(1, 60U), {2, 1'500U}, {3, 40'000U}}) {
    SCOPED_TRACE(seed);
    const Task task = RandomTask(
        seed, {.values = values, .facts = 40'000, .examples = 20'000, .atoms = 3, .rules = 40});
    const auto batch = BatchOf(task);
    const auto expected = ScoreAll(*MakeCpuBackend({}), batch,
                                   {.mode = CoverageMode{true}, .strategy = Strategy::kWalk});
    ExpectEveryStrategyGives(*expected, task, batch, {.threads = 3});
  }
}

// Parts belong to one whole each, which the planner exploits, until one stray fact says otherwise.
TEST(Engine, StrategiesAgreeWhenFactsRepeatTheirContext) {
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  for (const std::string stray : {"", "part", "link", "example"}) {
    Task task = ParseTask("", "", R"(
        f(W,P) :- part(W,P,1), link(W,P,Q), part(W,Q,2).
        f(W,P) :- link(W,Q,P), link(W,Q,R), part(W,R,K), part(W,P,K).
        f(W,P) :- part(W,Q,0), link(W,Q,R), \+ part(W,R,1), link(W,R,P).
        f(W,P) :- link(V,P,Q), link(V,Q,R), part(W,R,_).
        g(W) :- part(W,P,0), link(W,P,Q), link(W,Q,P), part(W,Q,1).
        ?- part(W,P,_), link(V,P,Q), part(V,Q,_), W \= V.)");
    for (int64_t part = 0; part < 2'000; ++part) {
      const auto whole_in = [&](const std::string& table) {
        return "w" + std::to_string(stray == table && below(9) == 0 ? below(500) : part / 4);
      };
      task.facts[{"part", 3}].push_back({whole_in("part"), part, below(3)});
      task.facts[{"link", 3}].push_back({whole_in("link"), part, part / 4 * 4 + below(4)});
      task.examples[{"f", 2}].positives.push_back({whole_in("example"), part});
      task.examples[{"g", 1}].negatives.push_back({whole_in("example")});
    }
    const auto batch = BatchOf(task);
    const auto expected = ScoreAll(*MakeCpuBackend({}), batch,
                                   {.mode = CoverageMode{true}, .strategy = Strategy::kWalk});
    ASSERT_GT(expected->positives[0], 50);
    ExpectEveryStrategyGives(*expected, task, batch, {});
  }
}

TEST(Engine, ScoresExamplesThatComeWithTheRequest) {
  const auto backend = MakeCpuBackend({});
  Task task = RandomTask(5);
  Task facts_only{.facts = task.facts};
  const auto dataset = DatasetOf(facts_only);
  // One cache serves every fold, so nothing in it may depend on an earlier fold's examples.
  for (uint32_t fold = 0; fold < 8; ++fold) {
    task.examples = RandomTask(fold).examples;
    const DataSource own = SourceOf({.examples = task.examples});
    const auto batch = CheckedBatch::Check(*Flatten(task.rules), dataset, &own);
    ASSERT_EQ(Difference(task, OracleScores(task), *ScoreAll(*backend, *batch)), "") << fold;
  }
}

TEST(Engine, ServesJobsAtTheSameTime) {
  const auto backend = MakeCpuBackend({.threads = 2, .cache_bytes = 1 << 20});
  const Task shared = RandomTask(0);
  const auto shared_dataset = DatasetOf(shared);
  std::vector<std::jthread> clients;
  clients.reserve(4);
  for (uint32_t seed = 0; seed < 4; ++seed) {
    clients.emplace_back([&, seed] {
      const Task task = seed % 2 == 0 ? shared : RandomTask(seed);
      const ResultChunk expected = OracleScores(task);
      const auto batch = BatchOf(task, seed % 2 == 0 ? shared_dataset : DatasetOf(task));
      for (int round = 0; round < 20; ++round) {
        EXPECT_EQ(Difference(task, expected, *ScoreAll(*backend, batch)), "");
        if (round % 3 == 0) backend->Forget(batch->dataset());
      }
    });
  }
}

}  // namespace
}  // namespace rulecov::testing
