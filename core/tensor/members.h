#pragma once

#include "absl/status/status.h"
#include "core/tensor/tensor.h"

namespace rulecov {

// Checks that the members of a composite, each sound by itself, obey its rule.
absl::Status CheckMembers(const Tensor& head);

}  // namespace rulecov
