#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/rule/pattern.h"
#include "core/rule/search_space.h"
#include "core/search/draft.h"
#include "core/store/dataset.h"

namespace rulecov {
namespace reason {
inline constexpr Reason kInvalidSearch{"INVALID_SEARCH"};
}  // namespace reason

namespace search {

inline constexpr uint32_t kMaxPredicates = 10'000;

using TypeId = uint32_t;
inline constexpr TypeId kAnyType = 0;

// A SearchSpace that is within bounds, and resolved against a dataset.
struct Vocabulary {
  static absl::StatusOr<Vocabulary> Of(const SearchSpace& space, const Dataset& dataset);

  Pattern PatternOf(std::span<const DraftAtom> body) const;

  Signature head;
  std::vector<TypeId> head_types;
  uint64_t positives = 0;
  // By predicate. Relations without facts are left out, since they cover nothing.
  std::vector<Signature> relations;
  std::vector<std::vector<TypeId>> types;
  // The body predicates that the dataset lacks.
  std::vector<Signature> missing;
  uint32_t max_body = 0;
  uint32_t max_variables = 0;
};

}  // namespace search
}  // namespace rulecov
