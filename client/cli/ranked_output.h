#pragma once

#include "client/cli/output.h"
#include "rulecov/v1/search.pb.h"

namespace rulecov {

// TSV has the columns of `score`, best first. A table and JSON add how each rule stands.
absl::Status PrintRanked(const google::protobuf::RepeatedPtrField<v1::RankedRule>& rules,
                         Format format);

}  // namespace rulecov
