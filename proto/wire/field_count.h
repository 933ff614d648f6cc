#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/zero_copy_stream.h>

#include <cstddef>

#include "absl/status/statusor.h"

namespace rulecov {

// Counts the fields of an encoded message of `size` bytes, at any depth, without allocating.
// Parsing turns two bytes into an object of a hundred, so this runs first and refuses more than
// kMaxMessageFields. Each byte of a packed array of varints counts as a field.
absl::StatusOr<size_t> CountFields(google::protobuf::io::ZeroCopyInputStream& bytes, int size,
                                   const google::protobuf::Descriptor& type);

}  // namespace rulecov
