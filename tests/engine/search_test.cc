#include "core/search/search.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "core/cpu/cpu_backend.h"
#include "tests/engine/support/oracle.h"

namespace rulecov::testing {
namespace {

// An atom is its predicate's number, then its variables.
using PlainAtom = std::vector<uint32_t>;
using PlainBody = std::vector<PlainAtom>;

struct Puzzle {
  Task task;
  SearchSpace space;
};

Puzzle RandomPuzzle(uint32_t seed) {
  std::mt19937 random(seed);
  const bool typed = seed % 2 == 0;
  const auto predicate = [&](const std::string& name, uint32_t arity) {
    Predicate made{{name, arity}};
    if (!typed || random() % 4 == 0) return made;
    for (uint32_t i = 0; i < arity; ++i) made.types.emplace_back(random() % 3 == 0 ? "s" : "t");
    return made;
  };
  const auto tuples = [&](uint32_t count, uint32_t arity) {
    std::vector<Tuple> made(count, Tuple(arity));
    for (Tuple& tuple : made) {
      for (Value& value : tuple) value = static_cast<int64_t>(random() % 5);
    }
    return made;
  };
  Puzzle puzzle{.space = {.head = predicate("f", 1 + random() % 2), .max_body = 3}};
  const Signature& head = puzzle.space.head->signature;
  puzzle.task.examples[head] = {tuples(1 + random() % 6, head.arity), tuples(8, head.arity)};
  const bool is_deep = seed % 5 == 0;
  puzzle.space.max_body = is_deep ? 4 : 3;
  puzzle.space.max_variables = is_deep || seed % 3 == 0 ? 3 : 4;
  for (const uint32_t arity : {2U, 1U, seed % 3 == 0 && !is_deep ? 3U : 1U}) {
    puzzle.space.body.push_back(predicate("r" + std::to_string(puzzle.space.body.size()), arity));
    puzzle.task.facts[puzzle.space.body.back().signature] =
        tuples(2 + random() % (6 * arity), arity);
  }
  return puzzle;
}

// The least form of a body over all namings of its other variables.
PlainBody LeastForm(const PlainBody& body, const SearchSpace& space) {
  std::vector<uint32_t> names(space.max_variables);
  std::iota(names.begin(), names.end(), 0);
  std::optional<PlainBody> least;
  do {
    PlainBody renamed = body;
    for (PlainAtom& atom : renamed) {
      for (size_t i = 1; i < atom.size(); ++i) atom[i] = names[atom[i]];
    }
    std::ranges::sort(renamed);
    if (!least || renamed < *least) least = renamed;
  } while (std::next_permutation(names.begin() + space.head->signature.arity, names.end()));
  return *least;
}

bool IsInSpace(const PlainBody& body, const SearchSpace& space) {
  std::map<uint32_t, std::set<std::string>> types;
  std::set<uint32_t> linked;
  for (uint32_t i = 0; i < space.head->signature.arity; ++i) linked.insert(i);
  for (uint32_t i = 0; i < space.head->types.size(); ++i) types[i].insert(space.head->types[i]);
  std::set<uint32_t> used;
  for (size_t round = 0; round < body.size(); ++round) {
    for (const PlainAtom& atom : body) {
      const std::span variables = std::span(atom).subspan(1);
      used.insert(variables.begin(), variables.end());
      if (std::ranges::any_of(variables, [&](uint32_t each) { return linked.contains(each); })) {
        linked.insert(variables.begin(), variables.end());
      }
      const std::vector<std::string>& declared = space.body[atom[0]].types;
      for (size_t i = 0; i < declared.size(); ++i) types[variables[i]].insert(declared[i]);
    }
  }
  return used == linked &&
         std::ranges::all_of(types, [](const auto& entry) { return entry.second.size() == 1; });
}

Merit MeritOf(const PlainBody& body, const Puzzle& puzzle) {
  const Signature& head = puzzle.space.head->signature;
  Pattern rule{{head.name}};
  for (uint32_t i = 0; i < head.arity; ++i) rule.head.terms.emplace_back(Variable{i});
  for (const PlainAtom& atom : body) {
    rule.body.push_back({puzzle.space.body[atom[0]].signature.name});
    for (size_t i = 1; i < atom.size(); ++i) rule.body.back().terms.emplace_back(Variable{atom[i]});
  }
  const auto covers = [&](const Tuple& example) {
    return OracleCovers(puzzle.task, rule, example);
  };
  const TaskExamples& examples = puzzle.task.examples.at(head);
  const uint64_t positives = std::ranges::count_if(examples.positives, covers);
  const uint64_t negatives = std::ranges::count_if(examples.negatives, covers);
  return {positives, negatives,
          body.size() + 1 + examples.positives.size() - positives + negatives};
}

// Tries every set of atoms.
std::map<PlainBody, Merit> BruteForce(const Puzzle& puzzle) {
  const SearchSpace& space = puzzle.space;
  std::vector<PlainAtom> atoms;
  for (uint32_t i = 0; i < space.body.size(); ++i) {
    std::vector<PlainAtom> partial{{i}};
    for (uint32_t column = 0; column < space.body[i].signature.arity; ++column) {
      for (const PlainAtom& start : std::exchange(partial, {})) {
        for (uint32_t variable = 0; variable < space.max_variables; ++variable) {
          partial.emplace_back(start).push_back(variable);
        }
      }
    }
    atoms.insert(atoms.end(), partial.begin(), partial.end());
  }
  std::map<PlainBody, Merit> all;
  PlainBody body;
  const std::function<void(size_t)> extend = [&](size_t from) {
    if (IsInSpace(body, space) && LeastForm(body, space) == body) all[body] = MeritOf(body, puzzle);
    for (size_t i = from; i < atoms.size() && body.size() < space.max_body; ++i) {
      body.push_back(atoms[i]);
      extend(i + 1);
      body.pop_back();
    }
  };
  extend(0);
  return all;
}

PlainBody PlainOf(const Pattern& rule) {
  PlainBody body;
  for (const Atom& atom : rule.body) {
    body.push_back({static_cast<uint32_t>(std::stoi(atom.relation.substr(1)))});
    for (const Term& term : atom.terms) body.back().push_back(std::get<Variable>(term).id);
  }
  return body;
}

SearchReport RunSearch(const Task& task, const SearchOptions& options, int threads = 1) {
  const auto backend = MakeCpuBackend({.threads = threads});
  const auto job = SearchJob::Start(*backend, DatasetOf(task), options).value();
  while (!job->done()) EXPECT_EQ(job->Next(absl::Microseconds(50)), absl::OkStatus());
  return job->Report();
}

TEST(Search, EqualsBruteForceAndSorting) {
  uint64_t pruned = 0;
  uint64_t known_ties = 0;
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Puzzle puzzle = RandomPuzzle(seed);
    std::map<PlainBody, Merit> all = BruteForce(puzzle);
    std::erase_if(all, [](const auto& entry) { return entry.second.positives == 0; });
    for (const auto order : {Ranking::Order::kCoverage, Ranking::Order::kLength}) {
      // With room for every rule, nothing that covers a positive is pruned.
      const Ranking everything{order, SearchOptions::kMaxTop};
      ASSERT_LT(all.size(), everything.top);
      const auto full = RunSearch(puzzle.task, {puzzle.space, everything}).best;
      std::map<PlainBody, Merit> found;
      for (const auto& each : full) found[LeastForm(PlainOf(each.rule), puzzle.space)] = each.merit;
      ASSERT_EQ(full.size(), all.size());
      ASSERT_EQ(found, all);
      const auto key = [&](const Ranked<Pattern>& each) {
        const auto [positives, negatives, length] = each.merit;
        return order == Ranking::Order::kLength ? length : (100 - positives) * 100 + negatives;
      };
      ASSERT_TRUE(std::ranges::is_sorted(
          full, {}, [&](const auto& each) { return std::pair(key(each), each.rule.body.size()); }));

      for (const Ranking ranking :
           {Ranking{order, 1}, {order, 7}, {order, 3, 2}, {order, 2, 1, 1}}) {
        auto wanted = full;
        std::erase_if(wanted, [&](const auto& each) {
          return each.merit.positives < ranking.min_positives ||
                 each.merit.negatives > ranking.max_negatives;
        });
        const SearchReport report = RunSearch(puzzle.task, {puzzle.space, ranking}, 1 + seed % 2);
        ASSERT_EQ(report.end, SearchEnd::kProvenBest);
        ASSERT_EQ(report.best.size(), std::min<size_t>(ranking.top, wanted.size()));
        pruned += report.pruned;
        for (size_t i = 0; i < report.best.size(); ++i) {
          const Ranked<Pattern>& best = report.best[i];
          ASSERT_EQ(ToString(best.rule), ToString(wanted[i].rule));
          ASSERT_EQ(best.runner_up,
                    i + 1 < wanted.size() ? std::optional(wanted[i + 1].merit) : std::nullopt);
          if (!best.ties) continue;
          ++known_ties;
          ASSERT_EQ(*best.ties, std::ranges::count(wanted, key(best), key));
        }
      }
    }
  }
  EXPECT_GT(pruned, 1000);
  EXPECT_GT(known_ties, 100);
}

// Every body over e/2 holds on a loop, so the search lists the connected directed graphs with one
// marked vertex.
Task LoopTask() { return ParseTask("e(a,a).", "pos(f(a)). neg(f(a)).", "f(X) :- e(X,X)."); }

TEST(Search, MeetsEachBodyOnceAcrossManyBatches) {
  const Puzzle puzzle{LoopTask(), {Predicate{{"f", 1}}, {{{"e", 2}}}, 16, 4}};
  std::set<PlainBody> all;
  for (uint32_t edges = 1; edges < 1 << 16; ++edges) {
    PlainBody body;
    for (uint32_t edge = 0; edge < 16; ++edge) {
      if ((edges >> edge & 1) != 0) body.push_back({0, edge / 4, edge % 4});
    }
    if (IsInSpace(body, puzzle.space)) all.insert(LeastForm(body, puzzle.space));
  }
  const SearchReport report = RunSearch(puzzle.task, {puzzle.space});
  EXPECT_EQ(report.scored, all.size());
  EXPECT_EQ(report.best.front().ties, all.size());
}

TEST(Search, DoesNotTryEveryOrderOfASymmetricBody) {
  std::vector<search::DraftAtom> star;
  for (uint8_t part = 1; part <= 16; ++part) {
    star.push_back({0, 2, {0, part}});
    if (part < 16) star.push_back({1, 1, {part}});
  }
  EXPECT_TRUE(search::IsCanonical(star, 1));
}

TEST(Search, SaysWhenItWasCutShort) {
  const SearchReport whole = RunSearch(LoopTask(), {.space = {.max_body = 3}});
  EXPECT_EQ(whole.end, SearchEnd::kProvenBest);
  for (const uint64_t cap : {uint64_t{0}, uint64_t{1}, whole.scored - 1, whole.scored}) {
    const SearchReport capped =
        RunSearch(LoopTask(), {.space = {.max_body = 3}, .max_patterns = cap});
    EXPECT_EQ(capped.scored, cap);
    EXPECT_EQ(capped.end, cap < whole.scored ? SearchEnd::kCap : SearchEnd::kProvenBest);
    EXPECT_EQ(cap > 0 && capped.best.front().ties.has_value(), cap == whole.scored);
  }
  const SearchOptions endless{.space = {.max_body = 32, .max_variables = 32},
                              .scoring = {.deadline = absl::Now() + absl::Milliseconds(20)}};
  EXPECT_EQ(RunSearch(LoopTask(), endless).end, SearchEnd::kDeadline);
  const SearchReport starved =
      RunSearch(LoopTask(), {.space = {.max_body = 3}, .scoring = {.work_budget = 1}});
  EXPECT_EQ(starved.end, SearchEnd::kUnfinished);
  EXPECT_EQ(starved.scored + starved.unfinished, whole.scored);
}

TEST(Search, RefusesWhatItCannotSearch) {
  const auto backend = MakeCpuBackend({});
  const auto dataset = DatasetOf(LoopTask());
  const Predicate edge{{"e", 2}};
  for (const SearchOptions& options : std::vector<SearchOptions>{
           {.space = {.max_body = 0}},
           {.space = {.max_body = 33}},
           {.space = {.max_variables = 0}},
           {.space = {.max_variables = 33}},
           {.space = {.body = {edge, edge}}},
           {.space = {.body = {{{"e", 2}, {"t"}}}}},
           {.space = {.body = std::vector<Predicate>(search::kMaxPredicates + 1)}},
           {.ranking = {.top = 0}},
           {.ranking = {.top = SearchOptions::kMaxTop + 1}},
           {.ranking = {.min_positives = 0}}}) {
    EXPECT_TRUE(
        HasReason(SearchJob::Start(*backend, dataset, options).status(), reason::kInvalidSearch));
  }
  EXPECT_FALSE(SearchJob::Start(*backend, dataset, {.space = {.head = edge}}).ok());
  const SearchReport report = RunSearch(LoopTask(), {.space = {.body = {{{"gone", 1}}}}});
  EXPECT_EQ(report.missing_relations, (std::vector<Signature>{{"gone", 1}}));
  EXPECT_TRUE(report.best.empty());
}

}  // namespace
}  // namespace rulecov::testing
