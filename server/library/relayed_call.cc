#include "server/library/relayed_call.h"

#include <utility>

#include "proto/wire/errors.h"
#include "server/service/parse.h"

namespace rulecov {

RelayedCall::RelayedCall(std::shared_ptr<Service> service, const Method& method)
    : service_(std::move(service)), handler_([this, &method] {
        const absl::Status status = service_->Serve(method, *this);
        const MutexLock lock(mutex_);
        end_ = status;
        changed_.notify_all();
      }) {}

RelayedCall::~RelayedCall() {
  {
    const MutexLock lock(mutex_);
    cancelled = true;
    changed_.notify_all();
  }
  service_->scheduler().WakeCancelled();
  handler_.join();
}

void RelayedCall::Send(std::string request) {
  const MutexLock lock(mutex_);
  request_ = std::move(request);
  changed_.notify_all();
}

void RelayedCall::StopSending() {
  const MutexLock lock(mutex_);
  sending_stopped_ = true;
  changed_.notify_all();
}

CallEvent RelayedCall::Wait(std::chrono::duration<double> patience) {
  MutexLock lock(mutex_);
  const auto has_news = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return response_ || end_ || (wants_request_ && !request_ && !sending_stopped_);
  };
  if (!changed_.wait_for(lock, patience, has_news)) return CallEvent::kStillWorking;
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
  MutexLock lock(mutex_);
  wants_request_ = true;
  changed_.notify_all();
  while (!request_ && !sending_stopped_ && !cancelled) changed_.wait(lock);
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
  MutexLock lock(mutex_);
  while (response_ && !cancelled) changed_.wait(lock);
  if (cancelled) return Gone();
  response_ = std::move(response);
  changed_.notify_all();
  return absl::OkStatus();
}

}  // namespace rulecov
