#include "core/rule/shape.h"

#include "absl/strings/str_cat.h"
#include "core/rule/reasons.h"

namespace rulecov {
namespace {

absl::Status RefuseExcess(const Reason& why, size_t count, const char* what, uint32_t most,
                          const Place& place) {
  return Refuse(why, absl::StrCat(count, " ", what, ", but the limit is ", most), place);
}

}  // namespace

absl::Status CheckShape(const PatternShape& shape, uint32_t pattern) {
  if (shape.head_arity > kMaxHeadArity) {
    return RefuseExcess(reason::kHeadArityTooLarge, shape.head_arity, "head arguments",
                        kMaxHeadArity, {pattern});
  }
  if (shape.atoms > kMaxBodyAtoms) {
    return RefuseExcess(reason::kTooManyAtoms, shape.atoms, "body atoms", kMaxBodyAtoms, {pattern});
  }
  if (shape.join_variables > kMaxJoinVariables) {
    return RefuseExcess(reason::kTooManyJoinVariables, shape.join_variables,
                        "variables outside the head", kMaxJoinVariables, {pattern});
  }
  if (shape.comparisons > kMaxComparisons) {
    return RefuseExcess(reason::kTooManyComparisons, shape.comparisons, "comparisons",
                        kMaxComparisons, {pattern});
  }
  if (shape.atoms == 0 && shape.comparisons == 0) {
    return Refuse(reason::kEmptyBody, "the body is empty", {pattern});
  }
  return absl::OkStatus();
}

absl::Status CheckAtomArity(size_t arity, uint32_t pattern, uint32_t atom) {
  if (arity <= kMaxAtomArity) return absl::OkStatus();
  return RefuseExcess(reason::kAtomArityTooLarge, arity, "arguments", kMaxAtomArity,
                      {pattern, atom});
}

}  // namespace rulecov
