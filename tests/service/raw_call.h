#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/support/sync_stream.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "rulecov/v1/score.pb.h"

namespace rulecov {

// A connection of its own.
std::shared_ptr<grpc::Channel> RawChannel(const std::string& address,
                                          grpc::ChannelArguments arguments = {});

// A call that sends any bytes, as no well-behaved client would.
class RawCall {
 public:
  RawCall(std::shared_ptr<grpc::Channel> channel, const char* method, bool gzip = false);
  // Cancels a call that was not finished.
  ~RawCall();

  bool Write(const std::string& bytes);
  std::optional<std::string> Read();
  // Ends the requests, and reads to the end.
  absl::Status Finish();

 private:
  const std::shared_ptr<grpc::Channel> channel_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> call_;
};

absl::Status SendRaw(const std::string& address, const char* method,
                     const std::vector<std::string>& messages);

// Whether the standard health service reports `service` as serving.
bool IsServing(const std::string& address, const std::string& service = "");

}  // namespace rulecov
