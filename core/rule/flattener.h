#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/rule/binding.h"
#include "core/rule/flat_batch.h"

namespace rulecov {

// Flatten, one pattern at a time. Patterns take ten times the room of their flat form, so a reader
// of many should not keep them.
class Flattener {
 public:
  // After a refusal, the flattener is of no further use.
  absl::Status Add(const Pattern& pattern);
  absl::StatusOr<FlatBatch> Finish() &&;

 private:
  void AddAtom(const Atom& atom);
  void AddHeadEqualities();
  void StartComparison(uint32_t kind);
  void AddTerm(const Term& term);
  void AddBinding(Binding::Kind kind, size_t index);
  size_t HeadPosition(const Term& term) const;

  FlatBatch flat_;
  std::deque<std::string> names_;  // What the keys of `slots_` point to.
  absl::flat_hash_map<std::pair<std::string_view, uint32_t>, uint32_t> slots_;
  absl::flat_hash_map<std::string, uint32_t> head_slots_;
  ValueTable constants_;
  const std::vector<Term>* head_ = nullptr;
  std::vector<Variable> joins_;
};

}  // namespace rulecov
