#include "server/net/grpc_service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "proto/wire/errors.h"
#include "server/service/parse.h"

namespace rulecov {

class GrpcService::CallStream final : public Stream {
 public:
  CallStream(const TokenSet& tokens, grpc::ServerContext& context, RawStream& raw)
      : tokens_(tokens), context_(context), raw_(raw) {}

  absl::Status Authenticate() override {
    const auto& metadata = context_.client_metadata();
    const auto found = metadata.find("authorization");
    if (found == metadata.end()) return tokens_.Check("");
    return tokens_.Check({found->second.data(), found->second.size()});
  }

  absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                            bool may_idle) override {
    grpc::ByteBuffer bytes;
    if (!Blocked(may_idle ? kIdle : absl::GetCurrentTimeNanos(),
                 [&] { return raw_.Read(&bytes); })) {
      if (context_.IsCancelled()) return Gone();
      return false;
    }
    RULECOV_RETURN_IF_ERROR(ParseWithinBudget([&] { return grpc::ProtoBufferReader(&bytes); },
                                              static_cast<int>(bytes.Length()), message, memory));
    return true;
  }

  absl::Status Write(google::protobuf::Message& message, bool last) override {
    // A last message leaves in one packet with the status, but only once the handler has returned
    // and nothing accounts for its memory.
    constexpr size_t kMostUnaccountedBytes = 32 << 10;
    grpc::WriteOptions options;
    if (last && message.ByteSizeLong() <= kMostUnaccountedBytes) options.set_last_message();
    const bool sent =
        Blocked(absl::GetCurrentTimeNanos(), [&] { return raw_.Write(message, options); });
    return sent ? absl::OkStatus() : Gone();
  }

  // Runs on another thread. Returns whether it set `cancelled`.
  bool Check(int64_t stalled_before, bool draining) {
    const int64_t since = blocked_since_;
    if (since != kNotBlocked) {
      // A blocked call learns of a cancellation by itself.
      if (since < stalled_before || (since == kIdle && draining)) context_.TryCancel();
      return false;
    }
    return !cancelled && context_.IsCancelled() && !cancelled.exchange(true);
  }

 private:
  static constexpr int64_t kNotBlocked = 0;
  static constexpr int64_t kIdle = INT64_MAX;

  bool Blocked(int64_t since, absl::FunctionRef<bool()> operation) {
    blocked_since_ = since;
    const bool done = operation();
    blocked_since_ = kNotBlocked;
    return done;
  }

  const TokenSet& tokens_;
  grpc::ServerContext& context_;
  RawStream& raw_;
  std::atomic<int64_t> blocked_since_ = kNotBlocked;  // In nanoseconds since 1970.
};

GrpcService::GrpcService(rulecov::Service& service, TokenSet tokens)
    : service_(service), tokens_(std::move(tokens)) {
  // These are the classes that generated services are made of.
  using grpc::internal::RpcMethod;
  using Handler = grpc::internal::BidiStreamingHandler<GrpcService, grpc::ByteBuffer,
                                                       google::protobuf::Message>;
  for (const Method& method : Methods()) {
    const auto serve = [&method](GrpcService* self, grpc::ServerContext* context, RawStream* raw) {
      return self->Serve(method, *context, *raw);
    };
    AddMethod(new grpc::internal::RpcServiceMethod(method.path, RpcMethod::BIDI_STREAMING,
                                                   new Handler(serve, this)));
  }
}

grpc::Status GrpcService::Serve(const Method& method, grpc::ServerContext& context,
                                RawStream& raw) {
  CallStream stream(tokens_, context, raw);
  {
    const MutexLock lock(mutex_);
    streams_.insert(&stream);
  }
  const absl::Cleanup forget = [&] {
    const MutexLock lock(mutex_);
    streams_.erase(&stream);
  };
  const absl::Status status = service_.Serve(method, stream);
  if (status.ok()) return grpc::Status::OK;
  const WireError error = EncodeError(status);
  return {static_cast<grpc::StatusCode>(error.code), error.message, error.details};
}

void GrpcService::CheckCalls(absl::Duration stall_timeout) {
  const int64_t stalled_before = absl::ToUnixNanos(absl::Now() - stall_timeout);
  const bool draining = service_.admission().draining();
  bool any_cancelled = false;
  {
    const MutexLock lock(mutex_);
    for (CallStream* stream : streams_) any_cancelled |= stream->Check(stalled_before, draining);
  }
  if (any_cancelled) service_.scheduler().WakeCancelled();
}

}  // namespace rulecov
