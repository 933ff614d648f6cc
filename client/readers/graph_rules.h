#pragma once

#include <cstdint>
#include <vector>

#include "core/rule/pattern.h"
#include "core/syntax/rule_text.h"

namespace rulecov {

// Where an atom has AnyBURL's `me_myself_i`, which repeats its other argument. The side changes no
// count, but says which query the rule answers.
enum class SelfSide : uint8_t { kNone, kSubject, kObject };

struct SelfSides {
  SelfSide head = SelfSide::kNone;
  SelfSide body = SelfSide::kNone;  // In AnyBURL's rules, only the body's last atom can have it.
};

// Rules on a knowledge graph in the order written, as parallel arrays.
struct GraphRules {
  std::vector<Pattern> patterns;
  std::vector<RuleOrigin> origins;
  std::vector<SelfSides> self_sides;
};

}  // namespace rulecov
