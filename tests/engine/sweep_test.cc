#include <gtest/gtest.h>

#include <random>

#include "core/cpu/cpu_backend.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/task.h"

namespace rulecov::testing {
namespace {

// Paths, cycles through the head and beside it, and bodies that a sweep can only approximate.
constexpr const char* kShapes = R"(
    f(X,Y) :- a(X,A), b(B,A), a(B,C), a(C,D), b(D,Y).
    f(X,Y) :- a(X,A), b(A,Y), a(A,B), b(X,B).
    f(X,Y) :- a(X,A), odd(A), t(A,_,B), b(Y,B).
    f(X,Y) :- a(X,A), b(A,B), a(B,Y), X \= B, \+ b(A,Y).
    f(X,Y) :- t(X,A,B), a(B,C), b(C,Y), a(A,D), b(Y,D).
    f(X,X) :- a(X,A), b(A,B), a(B,X).
    f(_,Y) :- a(Y,A), b(A,B), a(B,Y).
    g(X) :- a(X,A), b(A,B), a(B,X), b(B,C), a(C,X).
    g(X) :- a(X,A), b(X,B), a(A,B), b(A,C), a(B,C).
    g(X) :- b(X,A), a(A,B), b(B,C), a(C,A).
    g(X) :- b(X,A), a(A,B), b(B,C), a(C,A), odd(B), a(C,D), b(D,E), b(E,C), D \= E.
    g(X) :- a(X,A), b(A,B), a(B,X), a(B,C), b(C,D), a(D,B).)";

// Nodes have near neighbours, so that cycles close, and some far ones, so that their ids collide in
// a sweep's table.
Task GraphTask(uint32_t seed, int64_t nodes, int64_t examples) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  const auto near = [&](int64_t node) {
    return (node + nodes + below(7) - 3 + (below(5) == 0 ? 1 << 14 : 0)) % nodes;
  };
  Task task = ParseTask("", "", kShapes);
  for (int64_t node = 0; node < nodes; ++node) {
    for (const char* name : {"a", "b"}) {
      for (int64_t i = 1 + below(3); i > 0; --i)
        task.facts[{name, 2}].push_back({node, near(node)});
    }
    task.facts[{"t", 3}].push_back({node, near(node), near(node)});
    if (node % 2 == 1) task.facts[{"odd", 1}].push_back({node});
  }
  for (int64_t i = 0; i < examples; ++i) {
    const int64_t node = below(nodes + 2);
    task.examples[{"f", 2}].positives.push_back({node, near(node)});
    task.examples[{"g", 1}].negatives.push_back({node});
  }
  return task;
}

void ExpectSweepsGive(const ResultChunk& expected, const Task& task) {
  const auto batch = BatchOf(task);
  for (const Strategy strategy : {Strategy::kSweep, Strategy::kAuto}) {
    for (const int threads : {1, 3}) {
      const auto scores = ScoreAll(*MakeCpuBackend({threads}), batch,
                                   {.mode = CoverageMode{true}, .strategy = strategy});
      ASSERT_EQ(Difference(task, expected, *scores), "") << static_cast<int>(strategy);
    }
  }
}

TEST(Sweep, EqualsOracle) {
  for (uint32_t seed = 0; seed < 3; ++seed) {
    const Task task = GraphTask(seed, 30, 70);
    ExpectSweepsGive(OracleScores(task), task);
  }
}

TEST(Sweep, EqualsTheWalkOnLargeGraphs) {
  const Task task = GraphTask(1, 40'000, 30'000);
  const auto expected = ScoreAll(*MakeCpuBackend({}), BatchOf(task),
                                 {.mode = CoverageMode{true}, .strategy = Strategy::kWalk});
  for (size_t i = 0; i < task.rules.size(); ++i) {
    const uint64_t covered = expected->positives[i] + expected->negatives[i];
    ASSERT_TRUE(covered > 100 && covered < 29'000) << i << " covers " << covered;
  }
  ExpectSweepsGive(*expected, task);
}

TEST(Sweep, LeavesAHubWithTooManyRowsToTheWalk) {
  Task task = ParseTask("b(7,far). b(9,near).", "pos(f(hub,near)). pos(f(hub,far)). neg(f(7,far)).",
                        "f(X,Y) :- a(X,A), a(B,A), b(B,Y).");
  for (int64_t i = 0; i < 140'000; ++i) {
    task.facts[{"a", 2}].push_back({"hub", i});
    task.facts[{"a", 2}].push_back({int64_t{7}, -i});
  }
  const auto scores = ScoreAll(*MakeCpuBackend({}), BatchOf(task), {.strategy = Strategy::kSweep});
  EXPECT_EQ(scores->positives[0], 1);
  EXPECT_EQ(scores->negatives[0], 1);
}

}  // namespace
}  // namespace rulecov::testing
