#include "tests/engine/support/random_task.h"

#include <algorithm>
#include <array>
#include <random>
#include <set>

namespace rulecov::testing {
namespace {

using Types = std::vector<uint32_t>;

class TaskMaker {
 public:
  TaskMaker(uint32_t seed, const TaskSize& size) : random_(seed), size_(size) {
    for (uint32_t& width : widths_) width = 2 + Below(size.values - 1);
    type_count_ = 1 + Below(widths_.size());
  }

  Task Make() && {
    AddPadding();
    for (const uint32_t arity : {0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5}) {
      const Signature signature{"r" + std::to_string(relations_.size()), arity};
      relations_.emplace_back(signature.name, RandomTypes(arity));
      const uint32_t most = arity == 1 ? widths_[relations_.back().second[0]] : size_.facts;
      task_.facts[signature] = Tuples(relations_.back().second, OneIn(16) ? 0 : 1 + Below(most));
      // Only a few repeats, since each multiplies the work of the plain oracle.
      std::vector<Tuple>& facts = task_.facts[signature];
      std::set<Tuple> seen;
      std::erase_if(facts, [&](const Tuple& fact) {
        return !seen.insert(fact).second && !OneIn(facts.size());
      });
    }
    for (uint32_t arity = 0; arity < heads_.size(); ++arity) {
      heads_[arity] = RandomTypes(arity);
      if (arity > 0) task_.examples[{"f", arity}] = RandomExamples(heads_[arity]);
    }
    while (task_.rules.size() < size_.rules) task_.rules.push_back(RandomRule());
    return std::move(task_);
  }

 private:
  uint32_t Below(size_t bound) { return random_() % bound; }
  bool OneIn(uint32_t odds) { return Below(odds) == 0; }

  // Unrelated values take the first ids, so that windows start anywhere within a word.
  void AddPadding() {
    for (uint32_t i = Below(70); i > 0; --i) {
      const Value value = "padding" + std::to_string(i);
      task_.facts[{"padding", 2}].push_back({"padding", value});
      task_.facts[{"padding" + std::to_string(i), 2}].push_back({value, value});
    }
  }

  Types RandomTypes(uint32_t arity) {
    Types types(arity);
    for (uint32_t& type : types) type = Below(type_count_);
    return types;
  }

  static Value ValueOf(uint32_t type, uint32_t number) {
    if (type == 0) return static_cast<int64_t>(number) - 2;
    if (type == 1) return std::to_string(number);
    return (uint64_t{1} << 63) + number;
  }

  // Low numbers are hubs.
  Value RandomValue(uint32_t type, uint32_t extra = 0) {
    const uint32_t width = widths_[type] + extra;
    return ValueOf(type, OneIn(3) ? Below(1 + Below(width)) : Below(width));
  }

  std::vector<Tuple> Tuples(const Types& types, uint32_t count, uint32_t extra = 0) {
    std::vector<Tuple> tuples(count);
    for (Tuple& tuple : tuples) {
      for (const uint32_t type : types) tuple.push_back(RandomValue(type, extra));
    }
    return tuples;
  }

  TaskExamples RandomExamples(const Types& types) {
    TaskExamples examples;
    if (types.size() == 1 && OneIn(2)) {
      for (uint32_t number = 0; number <= widths_[types[0]]; number += 1 + Below(4)) {
        (OneIn(2) ? examples.positives : examples.negatives).push_back({ValueOf(types[0], number)});
      }
      return examples;
    }
    for (std::vector<Tuple>* side : {&examples.positives, &examples.negatives}) {
      *side = Tuples(types, OneIn(10) ? 0 : Below(size_.examples + 1), 1);
    }
    return examples;
  }

  Term NewVariable(uint32_t type) {
    variable_types_.push_back(type);
    return Variable{static_cast<uint32_t>(variable_types_.size() - 1)};
  }

  Term RandomTerm(uint32_t type, uint32_t odds_of_new) {
    if (OneIn(14)) return RandomValue(type, 3);
    std::vector<uint32_t> fitting;
    for (uint32_t id = 0; id < variable_types_.size(); ++id) {
      if (variable_types_[id] == type || OneIn(40)) fitting.push_back(id);
    }
    if (fitting.empty() || OneIn(odds_of_new)) return NewVariable(type);
    return Variable{fitting[Below(fitting.size())]};
  }

  Atom RandomAtom(uint32_t odds_of_new) {
    // Binary relations make the most paths and cycles.
    const auto& [name, types] = relations_[OneIn(2) ? 4 + Below(5) : Below(relations_.size())];
    Atom atom{name};
    for (const uint32_t type : types) {
      Term term = RandomTerm(type, odds_of_new);
      if (std::ranges::count(atom.terms, term) > 0 && !OneIn(4)) term = NewVariable(type);
      atom.terms.push_back(term);
    }
    return atom;
  }

  Pattern RandomRule() {
    variable_types_.clear();
    Pattern rule{{"f"}};
    for (const uint32_t type : heads_[Below(heads_.size())]) {
      rule.head.terms.push_back(OneIn(10) ? RandomTerm(type, 100) : NewVariable(type));
    }
    const uint32_t odds_of_new = 2 + Below(4);
    for (uint32_t i = 1 + Below(size_.atoms); i > 0; --i) {
      rule.body.push_back(RandomAtom(odds_of_new));
    }
    std::vector<Term> bound = rule.head.terms;
    for (const Atom& atom : rule.body) {
      bound.insert(bound.end(), atom.terms.begin(), atom.terms.end());
    }
    while (!bound.empty() && OneIn(5)) {
      rule.inequalities.push_back(
          {bound[Below(bound.size())],
           OneIn(3) ? Term(RandomValue(Below(type_count_), 3)) : bound[Below(bound.size())]});
    }
    for (uint32_t i = 0; i < 2 && OneIn(4); ++i) {
      Atom negated = RandomAtom(6);
      negated.negated = true;
      rule.body.insert(rule.body.begin() + Below(rule.body.size() + 1), negated);
    }
    return variable_types_.size() <= kMaxJoinVariables ? rule : RandomRule();
  }

  std::mt19937 random_;
  TaskSize size_;
  std::array<uint32_t, 3> widths_{};
  uint32_t type_count_;
  std::vector<std::pair<std::string, Types>> relations_;
  std::array<Types, 4> heads_;
  Types variable_types_;
  Task task_;
};

}  // namespace

Task RandomTask(uint32_t seed, const TaskSize& size) { return TaskMaker(seed, size).Make(); }

}  // namespace rulecov::testing
