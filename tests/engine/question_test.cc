#include <gtest/gtest.h>

#include <random>

#include "core/cpu/cpu_backend.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/random_task.h"

namespace rulecov::testing {
namespace {

Question RandomQuestion(std::mt19937& random) {
  constexpr uint64_t kLimits[] = {0, 1, 2, 40, 300, ~uint64_t{0}};
  Question question{random() % 2 == 0, kLimits[random() % std::size(kLimits)]};
  if (random() % 2 == 0) return question;
  question.subset.emplace(random() % 250, '\0');
  for (char& byte : *question.subset) byte = static_cast<char>(random() % 3 == 0 ? random() : 0);
  return question;
}

// Clears what the question leaves out of a full answer, and returns the count of the rest.
uint64_t Narrow(const Question& question, bool positives, std::string& bits) {
  uint64_t count = 0;
  for (size_t i = 0; i < 8 * bits.size(); ++i) {
    const auto holds = [&](const std::string& set) {
      return i / 8 < set.size() && (set[i / 8] >> i % 8 & 1) != 0;
    };
    if (positives == question.of_positives && holds(bits) && count < question.limit &&
        (!question.subset || holds(*question.subset))) {
      ++count;
    } else {
      bits[i / 8] = static_cast<char>(bits[i / 8] & ~(1 << i % 8));
    }
  }
  return count;
}

TEST(Questions, EqualTheFullAnswerNarrowed) {
  std::mt19937 random(1);
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const Task task = RandomTask(seed, {.values = 40, .facts = 200, .examples = 1'600, .atoms = 4});
    const auto batch = BatchOf(task);
    const ResultChunk full = *ScoreAll(*MakeCpuBackend({}), batch, {.mode = CoverageMode{true}});
    for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk, Strategy::kSemiJoin}) {
      const auto backend = MakeCpuBackend({});
      for (const bool want_bitsets : {true, false, true}) {
        QuestionMode mode{want_bitsets};
        ResultChunk expected = full;
        for (size_t i = 0; i < batch->size(); ++i) {
          const Question& question = mode.questions.emplace_back(RandomQuestion(random));
          expected.positives[i] = Narrow(question, true, expected.positive_bits[i]);
          expected.negatives[i] = Narrow(question, false, expected.negative_bits[i]);
        }
        ASSERT_EQ(Difference(task, expected,
                             *ScoreAll(*backend, batch, {.mode = mode, .strategy = strategy})),
                  "")
            << seed;
      }
      // What the questions left in the cache holds only for their own examples.
      ASSERT_EQ(Difference(task, full, *ScoreAll(*backend, batch, {.strategy = strategy})), "");
    }
  }
}

TEST(Questions, StopAtTheirLimit) {
  Task task = ParseTask("", "", "f(X,Y):-e(X,A),e(A,Y).");
  for (int64_t node = 0; node < 30'000; ++node) {
    task.facts[{"e", 2}].push_back({node, node + 1});
    task.examples[{"f", 2}].positives.push_back({node, node + 2});
  }
  ScoreOptions options{
      .mode = QuestionMode{.questions = {{}}}, .work_budget = 100'000, .strategy = Strategy::kWalk};
  const auto batch = BatchOf(task);
  EXPECT_EQ(ScoreAll(*MakeCpuBackend({}), batch, options)->unfinished.size(), 1);
  options.mode = QuestionMode{.questions = {{.limit = 5}}};
  EXPECT_EQ(ScoreAll(*MakeCpuBackend({}), batch, options)->positives, std::vector<uint64_t>{5});
}

TEST(Questions, ReadExampleSetsAsRelations) {
  const Task task = ParseTask("p(a). p(c).", "pos(f(a)). neg(f(b)). neg(f(b)).",
                              "?- 'pos(f)'(X), p(X). ?- 'neg(f)'(X), p(X). f(X) :- 'neg(f)'(X).");
  const auto scores = ScoreAll(*MakeCpuBackend({}), BatchOf(task));
  EXPECT_EQ(scores->positives, (std::vector<uint64_t>{1, 0, 0}));
  EXPECT_EQ(scores->negatives, (std::vector<uint64_t>{0, 0, 2}));
}

}  // namespace
}  // namespace rulecov::testing
