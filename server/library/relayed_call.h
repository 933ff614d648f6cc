#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "core/base/mutex.h"
#include "server/library/exports.h"
#include "server/service/service.h"

namespace rulecov {

// A call whose handler runs on a thread of its own, so that its caller stays free to take a signal
// or to give up. One encoded message at a time passes each way.
class RelayedCall final : private Stream {
 public:
  RelayedCall(std::shared_ptr<Service> service, const Method& method);
  // Cancels the handler, and waits for it.
  ~RelayedCall() override;

  // At first, and then after each kWantsRequest.
  void Send(std::string request);
  void StopSending();

  CallEvent Wait(std::chrono::duration<double> patience);
  // The response or the error that Wait announced last.
  const std::string& received() const { return received_; }

 private:
  absl::Status Authenticate() override { return absl::OkStatus(); }
  absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                            bool may_idle) override;
  absl::Status Write(google::protobuf::Message& message, bool last) override;

  const std::shared_ptr<Service> service_;
  std::string received_;  // The caller's.

  Mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::string> request_ ABSL_GUARDED_BY(mutex_);
  std::optional<std::string> response_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> end_ ABSL_GUARDED_BY(mutex_);
  bool wants_request_ ABSL_GUARDED_BY(mutex_) = false;
  bool sending_stopped_ ABSL_GUARDED_BY(mutex_) = false;

  std::thread handler_;
};

}  // namespace rulecov
