#pragma once

#include "absl/status/statusor.h"
#include "core/tensor/table.h"
#include "rulecov/v1/tensor.pb.h"

namespace rulecov {

// A composite comes without its members, and a table without its tensor.
absl::StatusOr<Tensor> DecodeTensor(const v1::Tensor& message);
absl::StatusOr<TensorTable> DecodeTensorTable(const v1::TensorTable& message);

}  // namespace rulecov
