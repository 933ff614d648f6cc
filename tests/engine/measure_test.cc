#include <gtest/gtest.h>

#include <format>
#include <random>
#include <set>

#include "core/cpu/cpu_backend.h"
#include "core/rule/reasons.h"
#include "tests/engine/support/oracle.h"
#include "tests/engine/support/random_task.h"

namespace rulecov::testing {
namespace {

std::shared_ptr<const CheckedBatch> MeasureBatchOf(const Task& task) {
  return CheckedBatch::CheckForMeasures(*Flatten(task.rules), DatasetOf(task)).value();
}

// States a rule's range and object identity as more atoms and inequalities.
Pattern Spelled(Pattern rule, bool object_identity) {
  std::vector<Term> bound;
  std::vector<Term> terms = rule.head.terms;
  for (const Atom& atom : rule.body) {
    for (const Term& term : atom.terms) {
      if (!atom.negated) bound.push_back(term);
      if (!atom.negated || std::holds_alternative<Value>(term)) terms.push_back(term);
    }
  }
  for (const auto& [left, right] : rule.inequalities) terms.insert(terms.end(), {left, right});
  for (size_t i = 0; i < terms.size() && object_identity; ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (std::ranges::find(terms, terms[i]) == terms.begin() + i && terms[i] != terms[j])
        rule.inequalities.push_back({terms[i], terms[j]});
    }
  }
  for (uint32_t position = 0; position < 2; ++position) {
    const Term& term = rule.head.terms[position];
    if (std::holds_alternative<Value>(term) || std::ranges::count(bound, term) > 0) continue;
    Atom range{rule.head.relation, {Variable{60 + position}, Variable{60 + position}}};
    range.terms[position] = bound.emplace_back(term);
    rule.body.push_back(range);
  }
  return rule;
}

Measures OracleMeasures(const Task& task, const Pattern& rule, bool object_identity) {
  const std::vector<Term>& head = rule.head.terms;
  std::set<Tuple> predicted;
  AnySolution(task, Spelled(rule, object_identity), {}, [&](const Assignment& assignment) {
    Tuple tuple;
    for (const Term& term : head) {
      const auto* variable = std::get_if<Variable>(&term);
      tuple.push_back(variable != nullptr ? *assignment.at(variable->id) : std::get<Value>(term));
    }
    predicted.insert(tuple);
    return false;
  });
  const std::vector<Tuple>& rows = task.facts.at({rule.head.relation, 2});
  const std::set<Tuple> facts(rows.begin(), rows.end());
  std::set<Value> columns[2];
  for (const Tuple& fact : facts) {
    for (const int i : {0, 1}) columns[i].insert(fact[i]);
  }
  const bool by_object = head[0].index() != head[1].index() ? std::holds_alternative<Value>(head[0])
                                                            : columns[0].size() < columns[1].size();
  Measures measures{.body_size = predicted.size(), .head_size = facts.size()};
  for (const Tuple& tuple : predicted) {
    measures.support += facts.count(tuple);
    measures.pca_body_size += columns[by_object].count(tuple[by_object]);
  }
  return measures;
}

// Gives each random rule a head of a stored relation, mostly over variables of its body.
Task RandomGraphTask(uint32_t seed, const TaskSize& size) {
  Task task = RandomTask(seed, size);
  std::mt19937 random(seed);
  std::erase_if(task.rules, [](const Pattern& rule) {
    return !rule.inequalities.empty() && rule.head.terms.size() != 2;
  });
  for (Pattern& rule : task.rules) {
    const std::vector<Term>& terms = rule.body[random() % rule.body.size()].terms;
    if (rule.head.terms.size() != 2) {
      rule.head.terms = {Variable{0}, terms.empty() ? Variable{1} : terms.back()};
    }
    rule.head.relation = "r" + std::to_string(4 + random() % 5);
  }
  return task;
}

TEST(Measures, EqualOracle) {
  uint64_t supported = 0;
  for (uint32_t seed = 0; seed < 30; ++seed) {
    const Task task = RandomGraphTask(
        seed, seed % 5 == 0 ? TaskSize{.values = 150, .facts = 20, .examples = 0, .atoms = 2}
                            : TaskSize{.values = 6, .facts = 10, .examples = 0, .atoms = 3});
    const auto batch = MeasureBatchOf(task);
    for (const bool object_identity : {false, true}) {
      std::vector<Measures> expected;
      for (const Pattern& rule : task.rules) {
        supported += expected.emplace_back(OracleMeasures(task, rule, object_identity)).support;
      }
      for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk, Strategy::kSemiJoin,
                                      Strategy::kSweep, Strategy::kProducts}) {
        const auto result = ScoreAll(*MakeCpuBackend({}), batch,
                                     {.mode = MeasureMode{object_identity}, .strategy = strategy});
        ASSERT_EQ(result->measures.size(), expected.size());
        for (size_t i = 0; i < expected.size(); ++i) {
          ASSERT_EQ(result->measures[i], expected[i])
              << ToString(task.rules[i]) << ", seed " << seed << ", strategy "
              << static_cast<int>(strategy) << ", object identity " << object_identity;
        }
      }
    }
  }
  EXPECT_GT(supported, 500);
}

// So many values that inequalities stay tests, and neighbours so near that paths often turn back.
TEST(Measures, SweepsAgreeWithTheWalkUnderObjectIdentity) {
  Task task = ParseTask("", "", R"(
      e(X,Y) :- e(X,A), g(Y,A).                  e(X,Y) :- e(X,A), e(B,A), g(B,Y).
      g(X,Y) :- e(A,X), g(A,B), e(Y,B), odd(Y).  g(X,Y) :- e(X,A), g(A,Y), g(X,B), e(Y,B).
      e(X,Y) :- e(X,A), g(A,B), e(B,C), g(Y,C).  e(X,Y) :- e(X,A), g(A,B), e(B,Y), g(X,B).)");
  std::mt19937 random(1);
  for (int64_t node = 0; node < 20'000; ++node) {
    for (const char* name : {"e", "e", "g", "g"}) {
      const auto step = static_cast<int64_t>(random() % 5) - 2 + (random() % 9 == 0 ? 1 << 14 : 0);
      task.facts[{name, 2}].push_back({node, (node + step) % 20'000});
    }
    if (node % 2 == 1) task.facts[{"odd", 1}].push_back({node});
  }
  const auto batch = MeasureBatchOf(task);
  for (const bool identity : {false, true}) {
    const auto measure = [&](Strategy strategy) {
      return ScoreAll(*MakeCpuBackend({.threads = 2}), batch,
                      {.mode = MeasureMode{.object_identity = identity}, .strategy = strategy})
          ->measures;
    };
    const std::vector<Measures> expected = measure(Strategy::kWalk);
    for (const Measures& each : expected) ASSERT_GT(each.support, 20);
    EXPECT_EQ(measure(Strategy::kAuto), expected);
  }
}

TEST(Measures, PathsAgreeAcrossStrategiesThreadsAndCaps) {
  Task task = ParseTask("", "",
                        "e(X,Y):-e(X,A),e(A,B),e(B,Y). e(X,Y):-e(A,X),e(A,B),e(C,B),e(C,Y). "
                        "e(X,Y):-e(X,A),e(A,Y),e(A,B),e(B,X). e(X,Y):-e(X,A),e(B,Y).");
  std::mt19937 random(1);
  for (int edge = 0; edge < 3'000; ++edge) {
    task.facts[{"e", 2}].push_back({static_cast<int64_t>(random() % 900),
                                    static_cast<int64_t>(random() % (1 + random() % 900))});
  }
  const auto batch = MeasureBatchOf(task);
  const auto expected = ScoreAll(*MakeCpuBackend({}), batch,
                                 {.mode = MeasureMode(), .strategy = Strategy::kProducts});
  for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk}) {
    const auto backend = MakeCpuBackend({.threads = 3});
    EXPECT_EQ(ScoreAll(*backend, batch, {.mode = MeasureMode(), .strategy = strategy})->measures,
              expected->measures);
    const Measures& exact = expected->measures[0];
    const auto capped = [&](uint64_t cap) {
      return ScoreAll(*backend, batch,
                      {.mode = MeasureMode{.cap = cap}, .strategy = strategy, .rules = {0}})
          ->measures.at(0);
    };
    EXPECT_EQ(capped(exact.body_size), exact);
    for (const uint64_t cap : {uint64_t{10}, exact.body_size - 1}) {
      EXPECT_EQ(capped(cap), (Measures{0, cap, 0, exact.head_size, true}));
    }
  }
}

TEST(Measures, CountTheSupportOfAHub) {
  Task task = ParseTask("e(0,1). e(1,7). e(1,-1). e(2,1).", "", "h(X,Y):-e(X,A),e(A,Y).");
  for (int64_t object = 0; object < 140'000; ++object)
    task.facts[{"h", 2}].push_back({int64_t{0}, object});
  const auto result = ScoreAll(*MakeCpuBackend({}), MeasureBatchOf(task),
                               {.mode = MeasureMode(), .strategy = Strategy::kSweep});
  EXPECT_EQ(result->measures.at(0), (Measures{1, 4, 2, 140'000}));
}

TEST(Measures, CountAProductWithoutListingIt) {
  Task task = ParseTask("h(1,2).", "", "h(X,Y):-u(X,A),u(Y,B).");
  for (int64_t subject = 0; subject < 100'000; ++subject) {
    task.facts[{"u", 2}].push_back({subject, "a"});
  }
  const auto result = ScoreAll(*MakeCpuBackend({}), MeasureBatchOf(task),
                               {.mode = MeasureMode(), .work_budget = 10'000'000});
  EXPECT_EQ(result->measures.at(0), (Measures{1, 10'000'000'000, 100'000, 1}));
}

TEST(Measures, RefuseAHeadThatIsNoBinaryRelation) {
  const auto check = [](const std::string& rule, uint32_t more_joins = 0) {
    const Task task = ParseTask("e(a,b). p(a).", "", rule);
    FlatBatch flat = *Flatten(task.rules);
    flat.join_counts[0] += more_joins;
    return CheckedBatch::CheckForMeasures(flat, DatasetOf(task)).status();
  };
  EXPECT_TRUE(HasReason(check("p(X):-e(X,_)."), reason::kArityMismatch));
  EXPECT_TRUE(HasReason(check("h(X,Y):-e(X,Y)."), reason::kUnknownRelation));
  EXPECT_TRUE(HasReason(check("e(X,Y):-e(Y,X).", 33), reason::kTooManyJoinVariables));
}

TEST(Measures, TakeAsManyJoinVariablesAsScoring) {
  // On a path of 40 nodes, each atom goes two steps, and the last one step more.
  std::string body = "t(X,V1,V2)";
  for (int i = 2; i < 32; i += 2) body += std::format(",t(V{},V{},V{})", i, i + 1, i + 2);
  Task task =
      ParseTask("h(0,33). h(1,2).", "", std::format("h(X,Y):-{0},e(V32,Y). h(X,Y):-{0}.", body));
  for (int64_t node = 0; node < 39; ++node) {
    task.facts[{"e", 2}].push_back({node, node + 1});
    if (node < 38) task.facts[{"t", 3}].push_back({node, node + 1, node + 2});
  }
  for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk, Strategy::kSweep}) {
    for (const bool identity : {false, true}) {
      const auto result = ScoreAll(*MakeCpuBackend({}), MeasureBatchOf(task),
                                   {.mode = MeasureMode{identity}, .strategy = strategy});
      EXPECT_EQ(result->measures.at(0), (Measures{1, 7, 2, 2}));
      // Y is 2 or 33. Under object identity it must lie off the path from X to X + 32.
      EXPECT_EQ(result->measures.at(1),
                identity ? (Measures{1, 6, 1, 2}) : (Measures{2, 16, 4, 2}));
    }
  }
}

TEST(Measures, OfABareHeadAreAnyBurls) {
  const auto measure = [](const std::string& facts, const std::string& head, bool identity) {
    Task task = ParseTask(facts, "", head + " :- h(_,_).");
    task.rules.front().body.clear();
    return ScoreAll(*MakeCpuBackend({}), MeasureBatchOf(task), {.mode = MeasureMode{identity}})
        ->measures.at(0);
  };
  const std::string facts = "h(a,c). h(a,d). h(c,d).";
  for (const bool identity : {false, true}) {
    EXPECT_EQ(measure(facts, "h(X,c)", identity), (Measures{1, 3, 3, 3}));
    EXPECT_EQ(measure(facts, "h(a,Y)", identity), (Measures{2, 3, 3, 3}));
    EXPECT_EQ(measure(facts, "h(X,z)", identity), (Measures{0, 3, 3, 3}));
    EXPECT_EQ(measure(facts + " h(d,d).", "h(X,X)", identity), (Measures{1, 5, 5, 4}));
  }
}

}  // namespace
}  // namespace rulecov::testing
