#include "core/base/refusal.h"

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace rulecov {
namespace {

constexpr char kReasonKey[] = "rulecov/reason";
constexpr char kCauseKey[] = "rulecov/cause";
constexpr char kPatternKey[] = "rulecov/pattern";
constexpr char kAtomKey[] = "rulecov/atom";

std::string PayloadText(const absl::Status& status, const char* key) {
  return std::string(status.GetPayload(key).value_or(absl::Cord()));
}

std::optional<uint32_t> PayloadNumber(const absl::Status& status, const char* key) {
  uint32_t number = 0;
  if (!absl::SimpleAtoi(PayloadText(status, key), &number)) return std::nullopt;
  return number;
}

}  // namespace

absl::Status Refuse(const Reason& reason, std::string_view cause, const Place& place) {
  std::string message;
  if (place.pattern) {
    message = absl::StrCat("pattern ", *place.pattern,
                           place.atom ? absl::StrCat(", atom ", *place.atom) : "", ": ");
  }
  absl::Status status(reason.code, message.append(cause));
  status.SetPayload(kReasonKey, absl::Cord(std::string(reason.name)));
  status.SetPayload(kCauseKey, absl::Cord(std::string(cause)));
  if (place.pattern) status.SetPayload(kPatternKey, absl::Cord(absl::StrCat(*place.pattern)));
  if (place.atom) status.SetPayload(kAtomKey, absl::Cord(absl::StrCat(*place.atom)));
  return status;
}

std::optional<Refusal> RefusalOf(const absl::Status& status) {
  if (!status.GetPayload(kReasonKey)) return std::nullopt;
  return Refusal{PayloadText(status, kReasonKey),
                 {PayloadNumber(status, kPatternKey), PayloadNumber(status, kAtomKey)},
                 PayloadText(status, kCauseKey)};
}

absl::Status WithPlace(const absl::Status& status, const Place& place) {
  const std::optional<Refusal> refusal = RefusalOf(status);
  return refusal ? Refuse({refusal->reason, status.code()}, refusal->cause, place) : status;
}

bool HasReason(const absl::Status& status, const Reason& reason) {
  return PayloadText(status, kReasonKey) == reason.name;
}

}  // namespace rulecov
