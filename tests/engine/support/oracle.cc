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

bool PassesTests(const Task& task, const Pattern& pattern, const Assignment& assignment) {
  for (const Atom& atom : pattern.body) {
    if (!atom.negated) continue;
    for (const Tuple& fact : task.facts.at(SignatureOf(atom))) {
      if (Unify(atom, fact, assignment)) return false;
    }
  }
  return std::ranges::all_of(pattern.inequalities, [&](const Inequality& inequality) {
    return *Lookup(inequality.left, assignment) != *Lookup(inequality.right, assignment);
  });
}

bool Solve(const Task& task, const Pattern& pattern, size_t position, const Assignment& assignment,
           const std::function<bool(const Assignment&)>& accept) {
  if (position == pattern.body.size()) {
    return PassesTests(task, pattern, assignment) && accept(assignment);
  }
  const Atom& atom = pattern.body[position];
  if (atom.negated) return Solve(task, pattern, position + 1, assignment, accept);
  return std::ranges::any_of(task.facts.at(SignatureOf(atom)), [&](const Tuple& fact) {
    const auto extended = Unify(atom, fact, assignment);
    return extended && Solve(task, pattern, position + 1, *extended, accept);
  });
}

void ScoreSide(const Task& task, const Pattern& pattern, const std::vector<Tuple>& examples,
               std::vector<uint64_t>& counts, std::vector<std::string>& bitsets) {
  uint64_t& count = counts.emplace_back();
  std::string& bits = bitsets.emplace_back((examples.size() + 7) / 8, '\0');
  for (size_t i = 0; i < examples.size(); ++i) {
    if (!OracleCovers(task, pattern, examples[i])) continue;
    ++count;
    bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << i % 8);
  }
}

}  // namespace

bool AnySolution(const Task& task, const Pattern& pattern, const Assignment& start,
                 const std::function<bool(const Assignment&)>& accept) {
  return Solve(task, pattern, 0, start, accept);
}

bool OracleCovers(const Task& task, const Pattern& pattern, const Tuple& example) {
  const auto head = Unify(pattern.head, example, {});
  return head && AnySolution(task, pattern, *head, [](const Assignment&) { return true; });
}

ResultChunk OracleScores(const Task& task) {
  const TaskExamples implicit{.positives = {Tuple()}};
  ResultChunk scores;
  for (const Pattern& pattern : task.patterns) {
    const TaskExamples& examples =
        pattern.head.terms.empty() ? implicit : task.examples.at(SignatureOf(pattern.head));
    scores.patterns.push_back(scores.patterns.size());
    ScoreSide(task, pattern, examples.positives, scores.positives, scores.positive_bits);
    ScoreSide(task, pattern, examples.negatives, scores.negatives, scores.negative_bits);
  }
  return scores;
}

std::string Difference(const Task& task, const ResultChunk& expected, const ResultChunk& actual) {
  if (actual.patterns != expected.patterns || !actual.unfinished.empty()) {
    return absl::StrCat(actual.patterns.size(), " patterns answered and ", actual.unfinished.size(),
                        " unfinished, of ", expected.patterns.size());
  }
  for (size_t i = 0; i < expected.patterns.size(); ++i) {
    const bool same_bits =
        actual.positive_bits.empty() || (actual.positive_bits[i] == expected.positive_bits[i] &&
                                         actual.negative_bits[i] == expected.negative_bits[i]);
    if (same_bits && actual.positives[i] == expected.positives[i] &&
        actual.negatives[i] == expected.negatives[i]) {
      continue;
    }
    return absl::StrCat(ToString(task.patterns[expected.patterns[i]]), " covers ",
                        expected.positives[i], "/", expected.negatives[i], ", not ",
                        actual.positives[i], "/", actual.negatives[i],
                        same_bits ? "" : ", and the bitsets differ");
  }
  return "";
}

}  // namespace rulecov::testing
