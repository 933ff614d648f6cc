#include "client/readers/pyclause_shapes.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string_view>

#include "client/readers/mined_rules.h"

namespace rulecov::readers {
namespace {

// The variables of the longest path that PyClause knows.
constexpr std::string_view kPathLetters = "XABCDEFGHIJKLMNOPQRSTUVWY";

// The variable that a path reaches after this many atoms, or nothing if it is too long.
std::string_view LetterAfter(size_t atoms) {
  return atoms < kPathLetters.size() - 1 ? kPathLetters.substr(atoms, 1) : "";
}

// PyClause tests for `me_myself_i` and for a variable by substring, so "AB" is a variable to it.
bool KeepsItsKind(std::string_view argument) {
  return IsAnyBurlVariable(argument) || argument == kSelfWord ||
         (!argument.contains(kSelfWord) && !kPathLetters.contains(argument));
}

// It splits a rule at every " <= ", and an atom at its last comma if one character or none follows.
bool KeepsItsWords(const SpelledAtom& atom) {
  const size_t comma = atom.object.rfind(',');
  return (comma == std::string::npos || comma + 2 < atom.object.size()) &&
         !atom.Text().contains(" <= ") && !atom.relation.contains(kSelfWord) &&
         KeepsItsKind(atom.subject) && KeepsItsKind(atom.object);
}

// It splits a body at every ", ".
bool KeepsItsWordsInBody(const SpelledAtom& atom) {
  return KeepsItsWords(atom) && !atom.Text().contains(", ");
}

// Where the body ends, if it is a path from `start` through A, B, C and so on.
std::optional<std::string_view> PathEnd(std::string_view start, std::span<const SpelledAtom> body) {
  std::string_view reached = start;
  for (const auto& [walked, atom] : std::views::enumerate(body)) {
    if (walked > 0 && reached != LetterAfter(walked)) return std::nullopt;
    if (atom.subject != reached && atom.object != reached) return std::nullopt;
    reached = atom.subject == reached ? atom.object : atom.subject;
  }
  return reached;
}

}  // namespace

bool SuitsPyClause(const SpelledAtom& head, std::span<const SpelledAtom> body) {
  if (!KeepsItsWords(head) || !std::ranges::all_of(body, KeepsItsWordsInBody)) return false;
  const bool from_subject = IsAnyBurlVariable(head.subject);
  const std::string_view start = from_subject ? head.subject : head.object;
  const std::string_view other = from_subject ? head.object : head.subject;
  const std::optional<std::string_view> end = PathEnd(start, body);
  if (!IsAnyBurlVariable(start) || !end) return false;
  if (IsAnyBurlVariable(other)) return end == other;
  if (body.empty()) return true;
  if (IsAnyBurlVariable(*end) && end != LetterAfter(body.size())) return false;
  if (other != kSelfWord) return true;
  // Here it finds the variable by its first letter, and so reads p(York,Y) as p(Y,York).
  const std::string& subject = body.front().subject;
  return body.size() == 1 && (subject == start || !subject.starts_with(start));
}

}  // namespace rulecov::readers
