#include "server/library/brief_ask.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "rulecov/v1/ask.pb.h"
#include "server/service/parse.h"

namespace rulecov {
namespace {

constexpr uint64_t kPatienceMicros = 50'000;

class OneQuestionRound final : public Stream {
 public:
  OneQuestionRound(std::string_view request, size_t max_bytes)
      : request_(request), max_bytes_(max_bytes) {}

  absl::Status Authenticate() override { return absl::OkStatus(); }

  absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                            bool /*may_idle*/) override {
    if (std::exchange(is_read_, true)) return false;
    RULECOV_RETURN_IF_ERROR(ParseWithinLimit(request_, max_bytes_, message, memory));
    auto& request = static_cast<v1::AskRequest&>(message);
    is_hurried_ = request.time_limit_micros() == 0 || request.time_limit_micros() > kPatienceMicros;
    if (is_hurried_) request.set_time_limit_micros(kPatienceMicros);
    request.set_can_upload(false);
    return true;
  }

  absl::Status Write(google::protobuf::Message& message, bool /*last*/) override {
    const bool was_cut_short = is_hurried_ &&
                               std::ranges::any_of(static_cast<v1::AskResponse&>(message).answers(),
                                                   &v1::Answer::has_unfinished) &&
                               absl::Now() - began_ >= absl::Microseconds(kPatienceMicros);
    if (!was_cut_short) response = message.SerializeAsString();
    return absl::OkStatus();
  }

  std::optional<std::string> response;

 private:
  const std::string_view request_;
  const size_t max_bytes_;
  const absl::Time began_ = absl::Now();
  bool is_read_ = false;
  bool is_hurried_ = false;
};

}  // namespace

std::optional<std::string> AskBriefly(Service& service, std::string_view request) {
  static const Method& ask = *FindMethod(method::kAsk);
  OneQuestionRound round(request, service.limits().max_message_bytes);
  if (!service.Serve(ask, round).ok()) return std::nullopt;
  return std::move(round.response);
}

}  // namespace rulecov
