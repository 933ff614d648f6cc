#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/value.h"
#include "rulecov/v1/data.pb.h"

namespace rulecov {

void AppendValue(ValueView value, v1::Values& values);

inline size_t ValueCount(const v1::Values& values) {
  return values.numbers().size() / sizeof(uint64_t);
}

// Calls `visit` with each value in turn, up to the first fault in the list.
absl::Status VisitValues(const v1::Values& values, absl::FunctionRef<void(ValueView)> visit);

}  // namespace rulecov
