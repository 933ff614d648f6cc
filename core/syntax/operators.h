#pragma once

#include <cstdint>
#include <string_view>

namespace rulecov::syntax {

inline constexpr uint32_t kTopPriority = 1200;

// An operator's priority, and the highest that its operands may have.
struct Operator {
  uint32_t priority = 0;
  uint32_t left = 0;
  uint32_t right = 0;
};

// SWI-Prolog's standard operators. Null if there is none of that name.
const Operator* FindInfix(std::string_view name);
const Operator* FindPrefix(std::string_view name);

}  // namespace rulecov::syntax
