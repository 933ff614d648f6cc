#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "core/cpu/cpu_backend.h"
#include "core/rule/reasons.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/random_task.h"

namespace rulecov::testing {
namespace {

absl::StatusOr<std::shared_ptr<const CheckedBatch>> ListBatchOf(const Task& task) {
  return CheckedBatch::CheckForListing(*Flatten(task.rules), DatasetOf(task));
}

// A multiset, so that a tuple that is listed twice shows.
std::multiset<Tuple> ValuesOf(const ListedTuples& listed, const CheckedBatch& batch) {
  std::multiset<Tuple> tuples;
  for (size_t row = 0; row < listed.rows.count; ++row) {
    Tuple tuple;
    for (const auto& column : listed.rows.columns)
      tuple.push_back(CopyOf(batch.ValueOf(column[row])));
    tuples.insert(tuple);
  }
  return tuples;
}

std::multiset<Tuple> OracleTuples(const Task& task, const Pattern& rule) {
  std::set<Tuple> tuples;
  AnySolution(task, rule, {}, [&](const Assignment& assignment) {
    Tuple tuple;
    for (const Term& term : rule.head.terms) {
      const auto* variable = std::get_if<Variable>(&term);
      tuple.push_back(variable != nullptr ? *assignment.at(variable->id) : std::get<Value>(term));
    }
    tuples.insert(tuple);
    return false;
  });
  return {tuples.begin(), tuples.end()};
}

// Gives each random body a head of up to six terms of its positive atoms, and now and then a
// constant that no fact holds.
Task RandomListingTask(uint32_t seed, const TaskSize& size) {
  Task task = RandomTask(seed, size);
  std::mt19937 random(seed);
  for (Pattern& rule : task.rules) {
    std::vector<Term> terms{Value("unknown")};
    for (const Atom& atom : rule.body) {
      if (!atom.negated) terms.append_range(atom.terms);
    }
    const auto is_unbound = [&](const Term& term) {
      return std::holds_alternative<Variable>(term) && !std::ranges::contains(terms, term);
    };
    std::erase_if(rule.inequalities, [&](const Inequality& inequality) {
      return is_unbound(inequality.left) || is_unbound(inequality.right);
    });
    rule.head.terms.resize(random() % 7);
    for (Term& term : rule.head.terms) term = terms[random() % terms.size()];
  }
  return task;
}

TEST(Listing, EqualsTheOracle) {
  size_t wide_tuples = 0;
  for (uint32_t seed = 0; seed < 120; ++seed) {
    const Task task = RandomListingTask(
        seed, seed % 5 == 0 ? TaskSize{.values = 150, .facts = 20, .examples = 0, .atoms = 2}
                            : TaskSize{.values = 6, .facts = 10, .examples = 0, .atoms = 4});
    const auto batch = ListBatchOf(task).value();
    std::vector<std::multiset<Tuple>> expected;
    for (const Pattern& rule : task.rules) {
      expected.push_back(OracleTuples(task, rule));
      if (rule.head.terms.size() > 2) wide_tuples += expected.back().size();
    }
    for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk, Strategy::kSemiJoin,
                                    Strategy::kSweep, Strategy::kProducts}) {
      const auto result = ScoreAll(*MakeCpuBackend({.threads = 2}), batch,
                                   {.mode = ListMode(), .strategy = strategy});
      ASSERT_EQ(result->tuples.size(), expected.size());
      for (size_t i = 0; i < expected.size(); ++i) {
        ASSERT_EQ(ValuesOf(result->tuples[i].value(), *batch), expected[i])
            << ToString(task.rules[i]) << ", seed " << seed << ", strategy "
            << static_cast<int>(strategy);
      }
    }
  }
  EXPECT_GT(wide_tuples, 5'000);
}

TEST(Listing, GivesBackEveryKindOfValue) {
  const auto batch =
      ListBatchOf(ParseTask("p(-3). p(18446744073709551615). p(a).", "", "l(X,z):-p(X).")).value();
  const auto result = ScoreAll(*MakeCpuBackend({}), batch, {.mode = ListMode()});
  EXPECT_EQ(ValuesOf(result->tuples.at(0).value(), *batch),
            (std::multiset<Tuple>{{int64_t{-3}, "z"}, {UINT64_MAX, "z"}, {"a", "z"}}));
}

TEST(Listing, HoldsItsTuplesWithinTheBudget) {
  Task task = ParseTask("", "", "l(X):-p(X). l(X,Y,Z):-p(X),p(Y),p(Z).");
  for (int64_t value = 0; value < 100'000; ++value) task.facts[{"p", 1}].push_back({value});
  const auto batch = ListBatchOf(task).value();
  const auto backend = MakeCpuBackend({.cache_bytes = 16 << 20});
  MemoryBudget budget(16 << 20);
  MemoryAccount account{budget};
  const auto list = [&](uint32_t rule) {
    return ScoreAll(*backend, batch, {.mode = ListMode(), .memory = &account, .rules = {rule}});
  };
  {
    const auto held = list(0);
    EXPECT_EQ(budget.reserved(), 100'000 * sizeof(ValueId));
  }
  EXPECT_TRUE(HasReason(list(1).status(), reason::kLargerThanMemory));
  EXPECT_EQ(budget.reserved(), 0);
}

TEST(Listing, RefusesAHeadThatTheBodyLeavesOpen) {
  for (const char* rule : {"l(X,Y):-p(X).", "l(Y,Y):-p(X).", "l(X,Y):-p(X),\\+ p(Y)."}) {
    EXPECT_TRUE(HasReason(ListBatchOf(ParseTask("p(a).", "", rule)).status(), reason::kUnboundHead))
        << rule;
  }
}

#ifdef RULECOV_CHECK_REQUIREMENTS
TEST(ListingDeathTest, ABatchForListingHasNoExamples) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto batch = ListBatchOf(ParseTask("p(a).", "", "l(X):-p(X).")).value();
  EXPECT_DEATH(batch->examples(0), "requires purpose_ == Purpose::kCoverage");
}
#endif

}  // namespace
}  // namespace rulecov::testing
