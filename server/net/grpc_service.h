#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/sync_stream.h>

#include "absl/container/flat_hash_set.h"
#include "core/base/mutex.h"
#include "server/net/tokens.h"
#include "server/service/service.h"

namespace rulecov {

// Binds Methods() to gRPC. Whatever service.proto declares, each is served as a stream of raw
// messages, which is the same on the wire. So a call is authenticated and admitted before any of
// its bytes are read, and a malformed message is told from the end of the stream.
class GrpcService : public grpc::Service {
 public:
  GrpcService(rulecov::Service& service, TokenSet tokens);

  // Tells each call whose client has gone, and cancels those that have been blocked on their
  // client for `stall_timeout`, or that sit idle during a drain. gRPC's blocking API has to be
  // asked, so call this often.
  void CheckCalls(absl::Duration stall_timeout);

 private:
  class CallStream;
  using RawStream = grpc::ServerReaderWriter<google::protobuf::Message, grpc::ByteBuffer>;

  grpc::Status Serve(const Method& method, grpc::ServerContext& context, RawStream& raw);

  rulecov::Service& service_;
  const TokenSet tokens_;
  Mutex mutex_;
  absl::flat_hash_set<CallStream*> streams_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rulecov
