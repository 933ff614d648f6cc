#include "client/local/local_transport.h"

#include "core/base/status_macros.h"
#include "server/service/service.h"

namespace rulecov {
namespace {

class LocalStream final : public Stream {
 public:
  explicit LocalStream(const Exchange& exchange) : exchange_(exchange) {}

  absl::Status Authenticate() override { return absl::OkStatus(); }

  absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                            bool /*may_idle*/) override {
    if (ended_) return false;
    const Outgoing next = exchange_.next_request();
    ended_ = next.last;
    if (next.message == nullptr) return false;
    RULECOV_RETURN_IF_ERROR(memory.Resize(next.message->ByteSizeLong()));
    message.GetReflection()->Swap(&message, next.message);
    return true;
  }

  absl::Status Write(google::protobuf::Message& message, bool /*last*/) override {
    message.GetReflection()->Swap(&message, &exchange_.response);
    return exchange_.on_response();
  }

 private:
  const Exchange& exchange_;
  bool ended_ = false;
};

class LocalTransport final : public Transport {
 public:
  explicit LocalTransport(std::unique_ptr<Service> service) : service_(std::move(service)) {}

  absl::Status Run(const Exchange& exchange) override {
    const Method* method = FindMethod(exchange.method);
    if (method == nullptr) return absl::UnimplementedError(exchange.method);
    LocalStream stream(exchange);
    const std::stop_callback cancel(exchange.stop, [&] {
      stream.cancelled = true;
      service_->scheduler().WakeCancelled();
    });
    return service_->Serve(*method, stream);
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
