#pragma once

#include <span>
#include <string>

namespace rulecov::readers {

// An atom in AnyBURL's words, where variables, and nothing else, are single capitals.
struct SpelledAtom {
  std::string relation;
  std::string subject;
  std::string object;

  std::string Text() const { return relation + "(" + subject + "," + object + ")"; }
};

// Whether PyClause reads this rule with its meaning, or skips it as one of AnyBURL's own forms. Any
// other rule makes it reject the whole file, or is silently taken for a different one. A head that
// repeats its variable must be spelled with `me_myself_i`.
bool SuitsPyClause(const SpelledAtom& head, std::span<const SpelledAtom> body);

}  // namespace rulecov::readers
