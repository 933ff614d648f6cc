#include "client/local/local_transport.h"

#include "absl/strings/str_cat.h"
#include "client/local/alarm.h"
#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"
#include "server/service/service.h"

namespace rulecov {
namespace {

class LocalStream final : public Stream {
 public:
  LocalStream(const Exchange& exchange, size_t max_bytes)
      : exchange_(exchange), max_bytes_(max_bytes) {}

  absl::Status Authenticate() override { return absl::OkStatus(); }

  absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                            bool /*may_idle*/) override {
    if (cancelled) return Gone();
    if (ended_) return false;
    const Outgoing next = exchange_.next_request();
    ended_ = next.last;
    if (next.message == nullptr) return false;
    const size_t bytes = next.message->ByteSizeLong();
    if (bytes > max_bytes_) {
      return Refuse(reason::kMessageTooLarge,
                    absl::StrCat("a message has ", bytes, " bytes, but the limit is ", max_bytes_));
    }
    RULECOV_RETURN_IF_ERROR(memory.Resize(bytes));
    message.GetReflection()->Swap(&message, next.message);
    return true;
  }

  absl::Status Write(google::protobuf::Message& message, bool /*last*/) override {
    message.GetReflection()->Swap(&message, &exchange_.response);
    return exchange_.on_response();
  }

 private:
  const Exchange& exchange_;
  const size_t max_bytes_;
  bool ended_ = false;
};

class LocalTransport final : public Transport {
 public:
  explicit LocalTransport(std::unique_ptr<Service> service) : service_(std::move(service)) {}

  absl::Status Run(const Exchange& exchange) override {
    const Method* method = FindMethod(exchange.method);
    if (method == nullptr) return absl::UnimplementedError(exchange.method);
    LocalStream stream(exchange, service_->limits().max_message_bytes);
    const auto cancel = [&] {
      stream.cancelled = true;
      service_->scheduler().WakeCancelled();
    };
    const std::stop_callback on_stop(exchange.stop, cancel);
    std::optional<Alarm> on_deadline;
    if (exchange.deadline != absl::InfiniteFuture())
      on_deadline.emplace(cancel).Set(exchange.deadline);
    absl::Status status = service_->Serve(*method, stream);
    if (absl::IsCancelled(status) && absl::Now() >= exchange.deadline) {
      return absl::DeadlineExceededError("the deadline passed");
    }
    // Without a reason, these would be taken for a broken connection, and retried.
    if ((absl::IsInternal(status) || absl::IsUnknown(status)) && !RefusalOf(status)) {
      return Refuse({"INTERNAL", status.code()}, std::string(status.message()));
    }
    return status;
  }

 private:
  const std::unique_ptr<Service> service_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Transport>> MakeLocalTransport(const ServiceOptions& options) {
  RULECOV_ASSIGN_OR_RETURN(auto service, Service::Create(options));
  return std::make_unique<LocalTransport>(std::move(service));
}

}  // namespace rulecov
