#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/source.h"

namespace rulecov {

struct Predicate {
  Signature signature;
  // Empty, or one name per argument. A variable cannot stand in arguments of two types.
  std::vector<std::string> types;

  friend bool operator==(const Predicate&, const Predicate&) = default;
};

// The rules that a search considers: one head with distinct variables, and a body of positive atoms
// without constants that is connected to the head and mentions each of its variables.
struct SearchSpace {
  static constexpr uint32_t kDefaultMaxBody = 6;
  static constexpr uint32_t kDefaultMaxVariables = 6;

  std::optional<Predicate> head;  // If unset, that of the dataset's one example set.
  std::vector<Predicate> body;    // If empty, every relation of the dataset.
  uint32_t max_body = kDefaultMaxBody;
  uint32_t max_variables = kDefaultMaxVariables;  // The head's count too.
};

}  // namespace rulecov
