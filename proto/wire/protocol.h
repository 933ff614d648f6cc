#pragma once

#include <cstdint>

#include "core/base/refusal.h"

// Names and limits of the protocol that the generated code does not hold.
namespace rulecov {

inline constexpr char kServiceName[] = "rulecov.v1.RuleCoverage";

namespace method {
inline constexpr char kUploadDataset[] = "/rulecov.v1.RuleCoverage/UploadDataset";
inline constexpr char kGetDataset[] = "/rulecov.v1.RuleCoverage/GetDataset";
inline constexpr char kListDatasets[] = "/rulecov.v1.RuleCoverage/ListDatasets";
inline constexpr char kDeleteDataset[] = "/rulecov.v1.RuleCoverage/DeleteDataset";
inline constexpr char kScore[] = "/rulecov.v1.RuleCoverage/Score";
inline constexpr char kAsk[] = "/rulecov.v1.RuleCoverage/Ask";
inline constexpr char kMeasure[] = "/rulecov.v1.RuleCoverage/Measure";
inline constexpr char kSearch[] = "/rulecov.v1.RuleCoverage/Search";
inline constexpr char kGetServerInfo[] = "/rulecov.v1.RuleCoverage/GetServerInfo";
inline constexpr char kDescribeLayout[] = "/rulecov.v1.RuleCoverage/DescribeLayout";
}  // namespace method

inline constexpr uint32_t kMaxMessageFields = 100'000;
inline constexpr uint32_t kMaxTextRules = 65'536;

namespace reason {
inline constexpr Reason kMalformedMessage{"MALFORMED_MESSAGE"};
inline constexpr Reason kTooManyFields{"TOO_MANY_FIELDS"};
inline constexpr Reason kTooManyRules{"TOO_MANY_RULES"};
inline constexpr Reason kTruncatedStream{"TRUNCATED_STREAM"};
inline constexpr Reason kMessageTooLarge{"MESSAGE_TOO_LARGE", absl::StatusCode::kResourceExhausted};
inline constexpr Reason kUnknownDataset{"UNKNOWN_DATASET", absl::StatusCode::kNotFound};
inline constexpr Reason kDatasetMismatch{"DATASET_MISMATCH"};
inline constexpr Reason kBadToken{"BAD_TOKEN", absl::StatusCode::kUnauthenticated};
}  // namespace reason

}  // namespace rulecov
