#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "core/rule/pattern.h"

namespace rulecov {

// A batch of patterns as parallel arrays: the form that travels. Nothing in it is trusted until
// CheckedBatch has checked it.
struct FlatBatch {
  std::vector<Signature> relations;     // By relation slot.
  std::vector<std::string> head_names;  // By head slot.
  std::vector<Value> constants;         // By constant slot.

  // Per pattern. `head_slots` may be empty; each pattern then takes the one example set that has
  // its head arity.
  std::vector<uint32_t> head_arities;
  std::vector<uint32_t> join_counts;
  std::vector<uint32_t> body_offsets;
  std::vector<uint32_t> body_lengths;
  std::vector<uint32_t> head_slots;

  // Per atom.
  std::vector<uint32_t> atom_slots;
  std::vector<uint32_t> atom_arities;
  std::vector<uint32_t> binding_offsets;

  // Per argument of an atom or comparison: see binding.h.
  std::vector<uint32_t> binding_codes;

  // Per argument that is a constant: its index in `binding_codes`, where the code is ignored.
  std::vector<uint32_t> constant_positions;
  std::vector<uint32_t> constant_slots;

  // The index of each negated atom.
  std::vector<uint32_t> negated_atoms;

  // Per comparison, in ascending order of pattern. Its two arguments start at its offset in
  // `binding_codes`. An equality says that a head repeats a variable or holds a constant, so it
  // compares only head positions and constants.
  static constexpr uint32_t kNotEqual = 0;
  static constexpr uint32_t kEqual = 1;
  std::vector<uint32_t> comparison_patterns;
  std::vector<uint32_t> comparison_kinds;
  std::vector<uint32_t> comparison_offsets;

  size_t size() const { return head_arities.size(); }
};

// Refuses an empty batch and any pattern past the bounds, with a reason from reasons.h.
absl::StatusOr<FlatBatch> Flatten(std::span<const Pattern> patterns);

}  // namespace rulecov
