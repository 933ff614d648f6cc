#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/base/value.h"

namespace rulecov {

// A variable, by any number that is unique to it within its pattern.
struct Variable {
  uint32_t id = 0;

  friend bool operator==(const Variable&, const Variable&) = default;
};

using Term = std::variant<Variable, Value>;

struct Atom {
  std::string relation;
  std::vector<Term> terms;
  bool negated = false;

  friend bool operator==(const Atom&, const Atom&) = default;
};

struct Inequality {
  Term left;
  Term right;

  friend bool operator==(const Inequality&, const Inequality&) = default;
};

// A rule as people write it. The order of its body has no meaning.
struct Pattern {
  Atom head;  // Picks the example set. With no terms, it asks whether the body has a solution.
  std::vector<Atom> body;
  std::vector<Inequality> inequalities;

  friend bool operator==(const Pattern&, const Pattern&) = default;
};

}  // namespace rulecov
