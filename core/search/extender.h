#pragma once

#include <span>

#include "core/search/vocabulary.h"

namespace rulecov::search {

// Lists, in ascending order, the atoms that can follow a body within its types and bounds.
class Extender {
 public:
  explicit Extender(const Vocabulary& vocabulary)
      : vocabulary_(vocabulary), predicate_(vocabulary.relations.size()) {}

  void Start(std::span<const DraftAtom> body);
  bool done() const { return predicate_ >= vocabulary_.relations.size(); }

  // Takes one short step, and returns whether it has reached another atom.
  bool Step();
  const DraftAtom& atom() const { return atom_; }
  // The number of variables of the body, without and with the atom.
  uint32_t known() const { return counts_[0]; }
  uint32_t variables() const { return counts_[atom_.arity]; }

 private:
  void StartPredicate(uint32_t predicate);
  bool Fits(uint32_t variable) const;

  const Vocabulary& vocabulary_;
  std::array<TypeId, kMaxVariables> types_{};
  uint32_t predicate_;
  DraftAtom atom_;
  uint32_t position_ = 0;                            // The argument that is being chosen.
  uint32_t next_ = 0;                                // Its next candidate.
  std::array<uint8_t, kMaxAtomArity + 1> counts_{};  // The variables before each argument.
};

}  // namespace rulecov::search
