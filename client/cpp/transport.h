#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "proto/wire/endpoint.h"

namespace rulecov {

struct Outgoing {
  google::protobuf::Message* message = nullptr;  // Null if there is nothing to send for now.
  bool last = false;
};

// The client's side of one call. It sends until `next_request` has nothing, reads one response,
// and starts over. Sending leaves a message in any state.
struct Exchange {
  const char* method;
  absl::FunctionRef<Outgoing()> next_request;
  google::protobuf::Message& response;
  // An error cancels the call, and becomes its result.
  absl::FunctionRef<absl::Status()> on_response;
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;
  // Which of the transport's addresses to call, if not the next in turn.
  std::optional<int> address;
};

// A call whose messages its owner sends and reads one by one. Dropping it ends the call.
class OpenCall {
 public:
  virtual ~OpenCall() = default;

  // Each blocks, and returns false once the call has ended.
  virtual bool Write(const google::protobuf::Message& message) = 0;
  virtual bool Read(google::protobuf::Message& message) = 0;
  // Once, after Read has returned false.
  virtual absl::Status Finish() = 0;
};

// Carries calls to a service. Thread-safe.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual absl::Status Run(const Exchange& exchange) = 0;

  // Null if a whole call is so cheap that none need stay open.
  virtual std::unique_ptr<OpenCall> Open(const char* /*method*/, const std::stop_token& /*stop*/) {
    return nullptr;
  }

  // Returns early once a server is connected.
  virtual void AwaitConnection(absl::Time /*deadline*/) {}

  // About how many servers share the calls.
  virtual int replicas() const { return 1; }
  // How many of them a call can be aimed at. A lone name counts once, as its replicas come and go.
  virtual int addresses() const { return 1; }
};

struct ChannelOptions {
  // "HOST:PORT" or "unix:PATH", or several of one kind joined by commas. Calls are spread over all
  // the addresses that these resolve to, as those of a headless Kubernetes service.
  std::string address;
  std::string token;

  // Each of the following implies TLS. The first three are paths of PEM files.
  bool tls = false;
  std::string tls_ca;  // The system's authorities if empty.
  std::string tls_cert;
  std::string tls_key;
  std::string tls_server_name;  // The first address's host if empty.
};

// Looks up one "HOST:PORT", as Resolve does.
using Resolver = absl::FunctionRef<absl::StatusOr<std::vector<Endpoint>>(const std::string&)>;

// Does not wait for a connection. It fails as UNAVAILABLE only if nothing is wrong but that a name
// does not resolve.
absl::StatusOr<std::unique_ptr<Transport>> MakeGrpcTransport(const ChannelOptions& options,
                                                             Resolver resolve = Resolve);

}  // namespace rulecov
