#include "tests/engine/support/oracle.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace rulecov::testing {
namespace {

const Value* Lookup(const Term& term, const Assignment& assignment) {
  if (const auto* value = std::get_if<Value>(&term)) return value;
  return assignment.at(std::get<Variable>(term).id);
}

std::optional<Assignment> Unify(const Atom& atom, const Tuple& tuple, Assignment assignment) {
  for (size_t i = 0; i < tuple.size(); ++i) {
    const Value* value = Lookup(atom.terms[i], assignment);
    if (value == nullptr) {
      assignment[std::get<Variable>(atom.terms[i]).id] = &tuple[i];
    } else if (*value != tuple[i]) {
      return std::nullopt;
    }
  }
  return assignment;
}

Signature SignatureOf(const Atom& atom) {
  return {atom.relation, static_cast<uint32_t>(atom.terms.size())};
}

bool PassesTests(const Task& task, const Pattern& rule, const Assignment& assignment) {
  for (const Atom& atom : rule.body) {
    if (!atom.negated) continue;
    for (const Tuple& fact : task.facts.at(SignatureOf(atom))) {
      if (Unify(atom, fact, assignment)) return false;
    }
  }
  return std::ranges::all_of(rule.inequalities, [&](const Inequality& inequality) {
    return *Lookup(inequality.left, assignment) != *Lookup(inequality.right, assignment);
  });
}

bool Solve(const Task& task, const Pattern& rule, size_t position, const Assignment& assignment,
           const std::function<bool(const Assignment&)>& accept) {
  if (position == rule.body.size()) {
    return PassesTests(task, rule, assignment) && accept(assignment);
  }
  const Atom& atom = rule.body[position];
  if (atom.negated) return Solve(task, rule, position + 1, assignment, accept);
  return std::ranges::any_of(task.facts.at(SignatureOf(atom)), [&](const Tuple& fact) {
    const auto extended = Unify(atom, fact, assignment);
    return extended && Solve(task, rule, position + 1, *extended, accept);
  });
}

void ScoreSide(const Task& task, const Pattern& rule, const std::vector<Tuple>& examples,
               std::vector<uint64_t>& counts, std::vector<std::string>& bitsets) {
  uint64_t& count = counts.emplace_back();
  std::string& bits = bitsets.emplace_back((examples.size() + 7) / 8, '\0');
  for (size_t i = 0; i < examples.size(); ++i) {
    if (!OracleCovers(task, rule, examples[i])) continue;
    ++count;
    bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << i % 8);
  }
}

}  // namespace

bool AnySolution(const Task& task, const Pattern& rule, const Assignment& start,
                 const std::function<bool(const Assignment&)>& accept) {
  return Solve(task, rule, 0, start, accept);
}

bool OracleCovers(const Task& task, const Pattern& rule, const Tuple& example) {
  const auto head = Unify(rule.head, example, {});
  return head && AnySolution(task, rule, *head, [](const Assignment&) { return true; });
}

ResultChunk OracleScores(const Task& task) {
  const TaskExamples implicit{.positives = {Tuple()}};
  ResultChunk scores;
  for (const Pattern& rule : task.rules) {
    const TaskExamples& examples =
        rule.head.terms.empty() ? implicit : task.examples.at(SignatureOf(rule.head));
    scores.rules.push_back(scores.rules.size());
    ScoreSide(task, rule, examples.positives, scores.positives, scores.positive_bits);
    ScoreSide(task, rule, examples.negatives, scores.negatives, scores.negative_bits);
  }
  return scores;
}

std::string Difference(const Task& task, const ResultChunk& expected, const ResultChunk& actual) {
  if (actual.rules != expected.rules || !actual.unfinished.empty()) {
    return absl::StrCat(actual.rules.size(), " patterns answered and ", actual.unfinished.size(),
                        " unfinished, of ", expected.rules.size());
  }
  for (size_t i = 0; i < expected.rules.size(); ++i) {
    const bool same_bits =
        actual.positive_bits.empty() || (actual.positive_bits[i] == expected.positive_bits[i] &&
                                         actual.negative_bits[i] == expected.negative_bits[i]);
    if (same_bits && actual.positives[i] == expected.positives[i] &&
        actual.negatives[i] == expected.negatives[i]) {
      continue;
    }
    return absl::StrCat(ToString(task.rules[expected.rules[i]]), " covers ", expected.positives[i],
                        "/", expected.negatives[i], ", not ", actual.positives[i], "/",
                        actual.negatives[i], same_bits ? "" : ", and the bitsets differ");
  }
  return "";
}

}  // namespace rulecov::testing
