#include "tests/service/raw_call.h"

#include "grpc/health/v1/health.pb.h"
#include "proto/wire/errors.h"

namespace rulecov {

std::shared_ptr<grpc::Channel> RawChannel(const std::string& address,
                                          grpc::ChannelArguments arguments) {
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel("ipv4:" + address, grpc::InsecureChannelCredentials(),
                                   arguments);
}

RawCall::RawCall(std::shared_ptr<grpc::Channel> channel, const char* method, bool gzip)
    : channel_(std::move(channel)) {
  using grpc::internal::RpcMethod;
  if (gzip) context_.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  call_.reset(grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>::Create(
      channel_.get(), RpcMethod(method, RpcMethod::BIDI_STREAMING), &context_));
}

RawCall::~RawCall() {
  if (call_ == nullptr) return;
  context_.TryCancel();
  Finish().IgnoreError();
}

bool RawCall::Write(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return call_->Write(grpc::ByteBuffer(&slice, 1));
}

std::optional<std::string> RawCall::Read() {
  grpc::ByteBuffer buffer;
  grpc::Slice slice;
  if (!call_->Read(&buffer) || !buffer.DumpToSingleSlice(&slice).ok()) return std::nullopt;
  return std::string(slice.begin(), slice.end());
}

absl::Status RawCall::Finish() {
  call_->WritesDone();
  while (Read()) {
  }
  const grpc::Status status = std::exchange(call_, nullptr)->Finish();
  return DecodeError({status.error_code(), status.error_message(), status.error_details()});
}

absl::Status SendRaw(const std::string& address, const char* method,
                     const std::vector<std::string>& messages) {
  RawCall call(RawChannel(address), method);
  for (const std::string& message : messages) call.Write(message);
  return call.Finish();
}

bool IsServing(const std::string& address, const std::string& service) {
  grpc::health::v1::HealthCheckRequest request;
  request.set_service(service);
  RawCall call(RawChannel(address), "/grpc.health.v1.Health/Check");
  call.Write(request.SerializeAsString());
  grpc::health::v1::HealthCheckResponse response;
  return response.ParseFromString(call.Read().value_or("")) &&
         response.status() == grpc::health::v1::HealthCheckResponse::SERVING;
}

}  // namespace rulecov
