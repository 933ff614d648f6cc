#include "proto/wire/errors.h"

#include <google/protobuf/util/time_util.h>

#include <tuple>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/refusal.h"
#include "google/rpc/error.pb.h"
#include "proto/wire/text.h"

namespace rulecov {
namespace {

using google::protobuf::util::TimeUtil;

constexpr char kRetryHintKey[] = "rulecov/retry-after";
constexpr char kErrorDomain[] = "rulecov";

std::string HeaderText(std::string_view text) {
  constexpr size_t kMaxBytes = 400;
  return ValidUtf8(text.substr(0, kMaxBytes)) + (text.size() > kMaxBytes ? "..." : "");
}

google::rpc::ErrorInfo ErrorInfoOf(const absl::Status& status) {
  const Refusal refusal = RefusalOf(status).value_or(
      Refusal{absl::StatusCodeToString(status.code()), {}, std::string(status.message())});
  google::rpc::ErrorInfo info;
  info.set_domain(kErrorDomain);
  info.set_reason(refusal.reason);
  auto& metadata = *info.mutable_metadata();
  metadata["cause"] = HeaderText(refusal.cause);
  if (refusal.place.pattern) metadata["pattern"] = absl::StrCat(*refusal.place.pattern);
  if (refusal.place.atom) metadata["atom"] = absl::StrCat(*refusal.place.atom);
  return info;
}

absl::Status RefusalFrom(google::rpc::ErrorInfo& info, absl::StatusCode code) {
  auto& metadata = *info.mutable_metadata();
  const auto number = [&](const char* key) {
    uint32_t value = 0;
    return absl::SimpleAtoi(metadata[key], &value) ? std::optional(value) : std::nullopt;
  };
  const Place place{number("pattern"), number("atom")};
  return Refuse({info.reason(), code}, metadata["cause"], place);
}

}  // namespace

absl::Status WithRetryHint(absl::Status status, absl::Duration delay) {
  status.SetPayload(kRetryHintKey, absl::Cord(absl::FormatDuration(delay)));
  return status;
}

std::optional<absl::Duration> RetryHintOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kRetryHintKey);
  absl::Duration delay;
  if (!payload || !absl::ParseDuration(std::string(*payload), &delay)) return std::nullopt;
  return delay;
}

WireError EncodeError(const absl::Status& status) {
  google::rpc::Status details;
  details.set_code(status.raw_code());
  details.set_message(HeaderText(std::string(status.message())));
  std::ignore = details.add_details()->PackFrom(ErrorInfoOf(status));
  if (const auto delay = RetryHintOf(status)) {
    google::rpc::RetryInfo retry;
    *retry.mutable_retry_delay() =
        TimeUtil::MicrosecondsToDuration(absl::ToInt64Microseconds(*delay));
    std::ignore = details.add_details()->PackFrom(retry);
  }
  return {details.code(), details.message(), details.SerializeAsString()};
}

absl::Status DecodeError(const WireError& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.code), error.message);
  google::rpc::Status details;
  if (!details.ParseFromString(error.details)) return status;
  std::optional<absl::Duration> delay;
  for (const google::protobuf::Any& detail : details.details()) {
    if (google::rpc::ErrorInfo info; detail.UnpackTo(&info) && info.domain() == kErrorDomain) {
      status = RefusalFrom(info, status.code());
    } else if (google::rpc::RetryInfo retry; detail.UnpackTo(&retry)) {
      delay = absl::Seconds(retry.retry_delay().seconds()) +
              absl::Nanoseconds(retry.retry_delay().nanos());
    }
  }
  return delay ? WithRetryHint(status, *delay) : status;
}

}  // namespace rulecov
