#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/base/memory_budget.h"
#include "core/rule/flat_batch.h"
#include "core/syntax/rule_text.h"
#include "rulecov/v1/score.pb.h"

// Decodes the parts of a request. Each function grows `memory` to cover what it returns.
namespace rulecov {

// Takes whichever of the two forms a request holds. An error in rule text names the pattern.
absl::StatusOr<FlatBatch> ReadPatterns(const v1::FlatBatch& batch,
                                       const google::protobuf::RepeatedPtrField<std::string>& rules,
                                       Reservation& memory,
                                       RuleDialect dialect = RuleDialect::kProlog);

// Returns nothing if there are no parts.
absl::StatusOr<std::optional<DataSource>> ReadOwnExamples(
    const google::protobuf::RepeatedPtrField<v1::UploadPart>& parts, Reservation& memory);

}  // namespace rulecov
