#include "server/library/relayed_call.h"

#include <utility>

#include "proto/wire/errors.h"
#include "server/parse.h"

namespace rulecov {

template <typename Change>
void RelayedCall::Publish(Change change) {
  const std::lock_guard lock(mutex_);
  change();
  changed_.notify_all();
}

RelayedCall::RelayedCall(std::shared_ptr<Service> service, const Method& method)
    : service_(std::move(service)), handler_([this, &method] {
        const absl::Status status = service_->Serve(method, *this);
        Publish([&] { end_ = status; });
      }) {}

RelayedCall::~RelayedCall() {
  Publish([&] { cancelled = true; });
  service_->scheduler().WakeCancelled();
  handler_.join();
}

void RelayedCall::Send(std::string request) {
  Publish([&] { request_ = std::move(request); });
}

void RelayedCall::StopSending() {
  Publish([&] { sending_stopped_ = true; });
}

CallEvent RelayedCall::Wait(std::chrono::duration<double> patience) {
  std::unique_lock lock(mutex_);
  const auto is_starved = [&] { return wants_request_ && !request_ && !sending_stopped_; };
  if (!changed_.wait_for(lock, patience, [&] { return response_ || end_ || is_starved(); })) {
    return CallEvent::kStillWorking;
  }
  if (response_) {
    received_ = *std::exchange(response_, std::nullopt);
    changed_.notify_all();
    return CallEvent::kResponse;
  }
  if (!end_) return CallEvent::kWantsRequest;
  if (end_->ok()) return CallEvent::kSucceeded;
  received_ = EncodeError(*end_).details;
  return CallEvent::kFailed;
}

absl::StatusOr<bool> RelayedCall::Read(google::protobuf::Message& message, Reservation& memory,
                                       bool /*may_idle*/) {
  std::unique_lock lock(mutex_);
  wants_request_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return request_ || sending_stopped_ || cancelled; });
  wants_request_ = false;
  const std::optional<std::string> request = std::exchange(request_, std::nullopt);
  lock.unlock();
  if (cancelled) return Gone();
  if (!request) return false;
  RULECOV_RETURN_IF_ERROR(
      ParseWithinLimit(*request, service_->limits().max_message_bytes, message, memory));
  return true;
}

absl::Status RelayedCall::Write(google::protobuf::Message& message, bool /*last*/) {
  std::string response = message.SerializeAsString();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !response_ || cancelled; });
  if (cancelled) return Gone();
  response_ = std::move(response);
  changed_.notify_all();
  return absl::OkStatus();
}

}  // namespace rulecov
