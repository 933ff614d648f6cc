#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>

#include "core/base/bounds.h"

// Bodies as a search builds them. Variables are numbered in order of first appearance, from the
// head on, and each atom shares a variable with the head or an earlier atom.
namespace rulecov::search {

inline constexpr uint32_t kMaxVariables = kMaxJoinVariables;

struct DraftAtom {
  uint16_t predicate = 0;
  uint8_t arity = 0;
  std::array<uint8_t, kMaxAtomArity> variables{};  // Zero past the arity.

  std::span<const uint8_t> arguments() const { return {variables.data(), arity}; }
  friend bool operator==(const DraftAtom&, const DraftAtom&) = default;
  // The default calls memcmp, which would take a fifth of a search.
  friend std::strong_ordering operator<=>(const DraftAtom& first, const DraftAtom& second) {
    if (first.predicate != second.predicate) return first.predicate <=> second.predicate;
    uint32_t i = 0;
    while (i + 1 < first.arity && first.variables[i] == second.variables[i]) ++i;
    return first.variables[i] <=> second.variables[i];
  }
};

// Each body has one canonical order of atoms: the least, where an atom is less if it touches a
// later variable. Dropping the last atom of a canonical body leaves one, so extending canonical
// bodies in every way, and keeping the canonical results, meets each body once.
bool IsCanonical(std::span<const DraftAtom> body, uint32_t head_arity);

// Whether `first` must precede `second` where either could follow a body of `known` variables.
bool ComesBefore(const DraftAtom& first, const DraftAtom& second, uint32_t known);

// The atom as it would stand after a body of only `known` variables: its others are new.
DraftAtom AfterFewerVariables(const DraftAtom& atom, uint32_t known);

bool TouchesKnown(const DraftAtom& atom, uint32_t known);

}  // namespace rulecov::search
