#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "core/rule/flat_batch.h"
#include "rulecov/v1/score.pb.h"

namespace rulecov {

// `message` must be empty.
void EncodeBatch(const FlatBatch& batch, v1::FlatBatch& message);

// Checks only the encoding; CheckedBatch checks the content.
absl::StatusOr<FlatBatch> DecodeBatch(const v1::FlatBatch& message);

// An upper bound on the memory that the message takes once decoded and checked.
size_t DecodedBytes(const v1::FlatBatch& message);

// The bytes of the batch's integer arrays, which are nearly all of its encoding.
size_t ArrayBytes(const FlatBatch& batch);

}  // namespace rulecov
