#pragma once

#include <array>
#include <utility>
#include <vector>

#include "core/plan/body.h"

namespace rulecov {

// Builds the LongKey of some factors, the same whatever their variables are called.
class FactorKey {
 public:
  // Sorts `factors`. The sets of the variables in `eliminated` are part of the key, and so are the
  // positions of head variables if `example_id` is not 0. `kept` receives the other variables, in
  // the order in which the key names them, while it has room.
  LongKey Of(Operation operation, uint32_t example_id, FactorList& factors, const Body& body,
             VariableMask eliminated, Shape& kept) {
    SortById(factors);
    const size_t most_words = 3 + kMaxPlanJoinVariables + (1 + kMaxAtomArity / 4) * factors.size();
    if (words_.size() < most_words) words_.resize(most_words);
    uint32_t* next = words_.data();
    *next++ = static_cast<uint32_t>(operation) | factors.size() << 8;
    *next++ = example_id;
    const VariableMask named = example_id != 0 ? ~kJoinVariables : 0;
    VariableMask seen = 0;
    std::array<uint8_t, kVariableCount> labels;
    uint8_t label_count = 0;
    std::array<uint32_t, kMaxPlanJoinVariables> set_ids;
    uint32_t set_count = 0;
    for (const Factor& factor : factors) {
      *next++ = factor.node->id;
      uint32_t packed = 0;
      for (uint32_t i = 0; i < factor.node->arity; ++i) {
        const uint32_t variable = factor.list[i];
        const VariableMask mask = MaskOf(variable);
        if ((seen & mask) == 0) {
          seen |= mask;
          labels[variable] = (named & mask) != 0 ? kNamed | variable : label_count++;
          if ((eliminated & mask) != 0) {
            labels[variable] |= kEliminated;
            set_ids[set_count++] = (body.with_set & mask) != 0 ? body.sets[variable]->id : 0;
          } else if (kept.arity < kMaxAtomArity) {
            kept.Add(variable);
          }
        }
        packed = packed << 8 | labels[variable];
        if (i % 4 == 3 || i + 1 == factor.node->arity) *next++ = std::exchange(packed, 0);
      }
    }
    for (uint32_t i = 0; i < set_count; ++i) *next++ = set_ids[i];
    return {words_.data(), static_cast<size_t>(next - words_.data())};
  }

  // The latest key, for a result that is decided only within `set`.
  LongKey Within(LongKey latest, const Node& set) {
    words_[latest.size()] = set.id;
    return {words_.data(), latest.size() + 1};
  }

 private:
  static constexpr uint8_t kNamed = 0x40;
  static constexpr uint8_t kEliminated = 0x80;

  // The lists are short, and ties must keep their order for equal bodies to get equal keys.
  static void SortById(FactorList& factors) {
    for (uint32_t i = 1; i < factors.size(); ++i) {
      for (uint32_t j = i; j > 0 && factors[j].node->id < factors[j - 1].node->id; --j) {
        std::swap(factors[j], factors[j - 1]);
      }
    }
  }

  std::vector<uint32_t> words_;
};

}  // namespace rulecov
