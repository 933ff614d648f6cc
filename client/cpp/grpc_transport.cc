#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/impl/rpc_method.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <functional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cpp/transport.h"
#include "core/base/status_macros.h"
#include "proto/wire/endpoint.h"
#include "proto/wire/errors.h"
#include "proto/wire/protocol.h"

namespace rulecov {
namespace {

using google::protobuf::Message;

// Addresses in the form that gRPC's resolvers take.
struct Target {
  std::string uri;
  std::string authority;
  int replicas = 1;
  bool loopback = false;
  std::vector<std::string> addresses;  // The URI of each, if `uri` lists them.
};

// gRPC's resolvers take a list of one scheme.
Target Listing(Target target, const std::string& scheme, std::span<const std::string> addresses) {
  target.uri = scheme + absl::StrJoin(addresses, ",");
  for (const std::string& address : addresses) target.addresses.push_back(scheme + address);
  return target;
}

absl::StatusOr<std::vector<Endpoint>> ResolveAll(std::span<const std::string> names,
                                                 Resolver resolve) {
  std::vector<Endpoint> endpoints;
  absl::Status unresolved;
  for (const std::string& name : names) {
    const absl::StatusOr<std::vector<Endpoint>> resolved = resolve(name);
    // A name may resolve later, so it must not hide a mistake that no wait can mend.
    if (absl::IsUnavailable(resolved.status())) {
      unresolved.Update(resolved.status());
      continue;
    }
    RULECOV_RETURN_IF_ERROR(resolved.status());
    endpoints.append_range(*resolved);
  }
  RULECOV_RETURN_IF_ERROR(unresolved);
  return endpoints;
}

absl::StatusOr<Target> TargetOf(const std::string& address, Resolver resolve) {
  if (address.starts_with("unix:")) {
    const std::vector<std::string> paths =
        absl::StrSplit(absl::StripPrefix(address, "unix:"), ",unix:");
    return Listing({"", "localhost", static_cast<int>(paths.size()), true}, "unix:", paths);
  }
  std::vector<std::string> names =
      absl::StrSplit(absl::StripPrefix(address, "dns:///"), ',', absl::SkipWhitespace());
  if (names.empty()) return absl::InvalidArgumentError("no server address was given");
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  RULECOV_ASSIGN_OR_RETURN(const std::vector<Endpoint> endpoints, ResolveAll(names, resolve));
  Target target{"dns:///" + names.front(), names.front(), static_cast<int>(endpoints.size()),
                std::ranges::all_of(endpoints, &Endpoint::loopback)};
  // One name is left to gRPC, which looks it up again as replicas come and go.
  if (names.size() == 1 && (!target.loopback || address.starts_with("dns:"))) return target;
  const bool ipv6 = endpoints.front().ipv6;
  std::vector<std::string> numeric;
  for (const Endpoint& endpoint : endpoints) {
    if (endpoint.ipv6 != ipv6) {
      return absl::InvalidArgumentError("the server addresses mix IPv4 and IPv6");
    }
    numeric.push_back(endpoint.ToString());
  }
  return Listing(target, ipv6 ? "ipv6:" : "ipv4:", numeric);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentialsFor(
    const ChannelOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("a client certificate and its key go together");
  }
  if (!options.tls && options.tls_ca.empty() && options.tls_cert.empty() &&
      options.tls_server_name.empty()) {
    return grpc::InsecureChannelCredentials();
  }
  grpc::SslCredentialsOptions tls;
  RULECOV_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadCredentialFile(options.tls_ca));
  RULECOV_ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadCredentialFile(options.tls_cert));
  RULECOV_ASSIGN_OR_RETURN(tls.pem_private_key, ReadCredentialFile(options.tls_key));
  return grpc::SslCredentials(tls);
}

grpc::ChannelArguments ArgumentsFor(const Target& target, const ChannelOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY,
                      options.tls_server_name.empty() ? target.authority : options.tls_server_name);
  arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, target.loopback ? 0 : 1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // The client retries by itself, without keeping a copy of each message.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2'000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 5'000);
  // Finds a server that vanished without a word while it owed results.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

absl::Status FromGrpc(const grpc::Status& status) {
  if (status.ok()) return absl::OkStatus();
  // gRPC gives this the code of overload, but no retry can help it.
  if (status.error_code() == grpc::RESOURCE_EXHAUSTED &&
      status.error_message().contains("larger than max")) {
    return Refuse(reason::kMessageTooLarge, status.error_message());
  }
  return DecodeError({status.error_code(), status.error_message(), status.error_details()});
}

using RawCall = grpc::ClientReaderWriter<Message, Message>;

std::unique_ptr<RawCall> StartCall(grpc::Channel& channel, const char* method,
                                   const std::string& authorization, grpc::ClientContext& context) {
  // The headers then share a packet with the first message.
  context.set_initial_metadata_corked(true);
  if (!authorization.empty()) context.AddMetadata("authorization", authorization);
  // This is what a generated stub does, for any method and any messages.
  using grpc::internal::RpcMethod;
  return std::unique_ptr<RawCall>(
      grpc::internal::ClientReaderWriterFactory<Message, Message>::Create(
          &channel, RpcMethod(method, RpcMethod::BIDI_STREAMING), &context));
}

class GrpcOpenCall final : public OpenCall {
 public:
  GrpcOpenCall(grpc::Channel& channel, const char* method, const std::string& authorization,
               const std::stop_token& stop)
      : call_(StartCall(channel, method, authorization, context_)),
        cancel_(stop, [this] { context_.TryCancel(); }) {}

  // The server sees a clean end, but is not waited for.
  ~GrpcOpenCall() override {
    if (!finished_) call_->WritesDone();
  }

  bool Write(const Message& message) override { return call_->Write(message); }
  bool Read(Message& message) override { return call_->Read(&message); }
  absl::Status Finish() override {
    finished_ = true;
    return FromGrpc(call_->Finish());
  }

 private:
  grpc::ClientContext context_;
  const std::unique_ptr<RawCall> call_;
  const std::stop_callback<std::function<void()>> cancel_;
  bool finished_ = false;
};

class GrpcTransport final : public Transport {
 public:
  GrpcTransport(const Target& target, const ChannelOptions& options,
                const std::shared_ptr<grpc::ChannelCredentials>& credentials)
      : authorization_(options.token.empty() ? "" : "Bearer " + options.token),
        replicas_(target.replicas) {
    const grpc::ChannelArguments arguments = ArgumentsFor(target, options);
    channel_ = grpc::CreateCustomChannel(target.uri, credentials, arguments);
    if (target.addresses.size() < 2) return;
    for (const std::string& uri : target.addresses) {
      by_address_.push_back(grpc::CreateCustomChannel(uri, credentials, arguments));
    }
  }

  absl::Status Run(const Exchange& exchange) override {
    grpc::ClientContext context;
    if (exchange.deadline != absl::InfiniteFuture()) {
      context.set_deadline(absl::ToChronoTime(exchange.deadline));
    }
    grpc::Channel& channel = exchange.address ? *by_address_.at(*exchange.address) : *channel_;
    const auto call = StartCall(channel, exchange.method, authorization_, context);
    const std::stop_callback cancel(exchange.stop, [&] { context.TryCancel(); });

    absl::Status status;
    for (bool open = true; status.ok(); status = exchange.on_response()) {
      open = open && SendWhatIsReady(exchange, *call);
      if (!call->Read(&exchange.response)) return FromGrpc(call->Finish());
    }
    context.TryCancel();
    while (call->Read(&exchange.response)) {
    }
    call->Finish();
    return status;
  }

  std::unique_ptr<OpenCall> Open(const char* method, const std::stop_token& stop) override {
    return std::make_unique<GrpcOpenCall>(*channel_, method, authorization_, stop);
  }

  void AwaitConnection(absl::Time deadline) override {
    channel_->WaitForConnected(absl::ToChronoTime(deadline));
  }

  int replicas() const override { return replicas_; }
  int addresses() const override { return std::max(1, static_cast<int>(by_address_.size())); }

 private:
  // Returns whether more may be sent later.
  static bool SendWhatIsReady(const Exchange& exchange, RawCall& call) {
    while (true) {
      const Outgoing next = exchange.next_request();
      if (next.message == nullptr) return true;
      grpc::WriteOptions options;
      if (next.last) options.set_last_message();
      if (!call.Write(*next.message, options) || next.last) return false;
    }
  }

  std::shared_ptr<grpc::Channel> channel_;
  // Each connects only once it is used.
  std::vector<std::shared_ptr<grpc::Channel>> by_address_;
  const std::string authorization_;
  const int replicas_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Transport>> MakeGrpcTransport(const ChannelOptions& options,
                                                             Resolver resolve) {
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("a token is printable ASCII without spaces");
  }
  RULECOV_ASSIGN_OR_RETURN(const auto credentials, ChannelCredentialsFor(options));
  RULECOV_ASSIGN_OR_RETURN(const Target target, TargetOf(options.address, resolve));
  return std::make_unique<GrpcTransport>(target, options, credentials);
}

}  // namespace rulecov
