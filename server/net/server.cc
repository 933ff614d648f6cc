#include "server/net/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <prometheus/exposer.h>

#include <set>
#include <thread>
#include <tuple>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "core/base/mutex.h"
#include "core/base/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "proto/wire/protocol.h"
#include "rulecov/v1/service.pb.h"
#include "server/control/host.h"
#include "server/net/grpc_service.h"
#include "server/net/listen_address.h"
#include "server/service/log.h"

namespace rulecov {
namespace {

constexpr absl::Duration kWatchInterval = absl::Milliseconds(20);
constexpr int kWatchesPerHealthCheck = 25;
// Threads beyond the admitted calls: they poll, refuse, and serve reflection.
constexpr int kSpareThreads = 64;

absl::Status CheckSecurity(const NetworkOptions& options, const ListenAddress& address) {
  if (options.tls_cert.empty() != options.tls_key.empty() ||
      (options.tls_cert.empty() && !options.tls_client_ca.empty())) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  if (address.is_local()) return absl::OkStatus();
  if (options.token_file.empty() && options.tls_client_ca.empty() &&
      !options.allow_unauthenticated) {
    return absl::InvalidArgumentError(
        address.ToString() +
        " is open to other machines: give --token-file or --tls-client-ca, or "
        "--allow-unauthenticated to serve anyone who can reach it");
  }
  if (options.tls_cert.empty()) Log(LogLevel::kWarn, "listening beyond loopback without TLS");
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentialsFor(
    const NetworkOptions& options) {
  if (options.tls_cert.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls(
      options.tls_client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                    : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  auto& pair = tls.pem_key_cert_pairs.emplace_back();
  RULECOV_ASSIGN_OR_RETURN(pair.cert_chain, ReadCredentialFile(options.tls_cert));
  RULECOV_ASSIGN_OR_RETURN(pair.private_key, ReadCredentialFile(options.tls_key));
  RULECOV_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadCredentialFile(options.tls_client_ca));
  return grpc::SslServerCredentials(tls);
}

void BoundResources(grpc::ServerBuilder& builder, size_t max_message_bytes, size_t buffer_bytes,
                    int threads) {
  builder.SetMaxReceiveMessageSize(static_cast<int>(max_message_bytes));
  // Older gRPC buffers a whole message before it looks at its size, and inflates it first.
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.Resize(buffer_bytes).SetMaxThreads(threads));
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 2 * threads);
  // By default, a thread ends whenever two others are idle, and the next call starts a new one.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kSpareThreads / 2);
}

void TuneConnections(grpc::ServerBuilder& builder, absl::Duration max_age) {
  // Otherwise a second server on the same port starts, and takes half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Find clients that vanished without a word, and let clients ping as often as they like.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(
      GRPC_ARG_MAX_CONNECTION_AGE_MS,
      static_cast<int>(std::min<int64_t>(absl::ToInt64Milliseconds(max_age), INT32_MAX)));
}

absl::StatusOr<std::unique_ptr<grpc::Server>> Listen(
    grpc::ServerBuilder& builder, ListenAddress& address,
    const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  int port = 0;
  builder.AddListeningPort(address.ToString(), credentials, &port);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return absl::UnavailableError(
        "cannot listen on " + address.ToString() +
        ": the address is in use or not this machine's, or a TLS file is not valid");
  }
  address.SetBoundPort(port);
  return server;
}

}  // namespace

class Server::Parts {
 public:
  explicit Parts(Service& service) : service(service) {}

  ~Parts() {
    // Without a deadline, one open health Watch blocks this for ever.
    const auto deadline = absl::ToChronoTime(absl::Now() + farewell);
    for (const auto& server : servers_) server->Shutdown(deadline);
    stopping_.Notify();
    if (watchdog_.joinable()) watchdog_.join();
  }

  absl::Status StartService(const NetworkOptions& options) {
    RULECOV_ASSIGN_OR_RETURN(ListenAddress where, ListenAddress::Parse(options.listen));
    RULECOV_RETURN_IF_ERROR(CheckSecurity(options, where));
    RULECOV_ASSIGN_OR_RETURN(const auto credentials, ServerCredentialsFor(options));
    std::vector<std::string> tokens;
    if (!options.token_file.empty()) {
      RULECOV_ASSIGN_OR_RETURN(tokens, ReadTokens(options.token_file));
    }
    grpc_service_ = std::make_unique<GrpcService>(service, TokenSet(tokens));
    grpc::ServerBuilder builder;
    builder.RegisterService(grpc_service_.get());
    const ServiceLimits& limits = service.limits();
    BoundResources(builder, limits.max_message_bytes, limits.transport_bytes,
                   limits.max_calls + kSpareThreads);
    TuneConnections(builder, options.max_connection_age);
    RULECOV_ASSIGN_OR_RETURN(auto server, Listen(builder, where, credentials));
    servers_.push_back(std::move(server));
    address = where.ToString();
    return absl::OkStatus();
  }

  absl::Status StartHealth(const NetworkOptions& options) {
    RULECOV_ASSIGN_OR_RETURN(ListenAddress where, ListenAddress::Parse(options.health_listen));
    grpc::ServerBuilder builder;
    BoundResources(builder, 4 << 10, 16 << 20, kSpareThreads);
    TuneConnections(builder, options.max_connection_age);
    RULECOV_ASSIGN_OR_RETURN(auto server,
                             Listen(builder, where, grpc::InsecureServerCredentials()));
    servers_.push_back(std::move(server));
    health_address = where.ToString();
    return absl::OkStatus();
  }

  absl::Status StartMetrics(const NetworkOptions& options) {
    RULECOV_ASSIGN_OR_RETURN(ListenAddress where, ListenAddress::Parse(options.metrics_listen));
    if (!where.is_tcp()) return absl::InvalidArgumentError("--metrics-listen needs HOST:PORT");
    try {
      exposer_ = std::make_unique<prometheus::Exposer>(where.ToString());
    } catch (const std::exception&) {
      return absl::UnavailableError("cannot serve metrics on " + where.ToString() +
                                    ": the address is in use or not this machine's");
    }
    exposer_->RegisterCollectable(service.metrics().collectable());
    where.SetBoundPort(exposer_->GetListeningPorts().front());
    metrics_address = where.ToString();
    return absl::OkStatus();
  }

  void StartWatchdog(absl::Duration stall_timeout) {
    PublishHealth();
    watchdog_ = std::thread([this, stall_timeout] {
      for (int64_t tick = 1; !stopping_.WaitForNotificationWithTimeout(kWatchInterval); ++tick) {
        grpc_service_->CheckCalls(stall_timeout);
        if (service.admission().inside() > 0) TrimHeapPast(service.limits().memory_bytes / 8 * 7);
        if (tick % kWatchesPerHealthCheck != 0) continue;
        LogNewFaults();
        PublishHealth();
      }
    });
  }

  void PublishHealth() {
    const MutexLock lock(health_mutex_);
    const std::pair now(service.ready(), service.healthy());
    if (std::exchange(published_, now) == now) return;
    const auto [ready, healthy] = now;
    for (const auto& server : servers_) {
      grpc::HealthCheckServiceInterface& health = *server->GetHealthCheckService();
      health.SetServingStatus("", ready);
      health.SetServingStatus(kServiceName, ready);
      health.SetServingStatus("liveness", healthy);
    }
  }

  Service& service;
  std::string address;
  std::string metrics_address;
  std::string health_address;
  absl::Duration farewell;  // For the last replies to leave.

 private:
  void LogNewFaults() {
    for (const DeviceState& device : service.backend().Devices()) {
      if (device.in_service || !logged_faults_.emplace(device.backend, device.ordinal).second)
        continue;
      Log(LogLevel::kError, "device out of service",
          {{"backend", device.backend}, {"device", device.ordinal}, {"fault", device.fault}});
    }
  }

  std::set<std::pair<std::string, uint32_t>> logged_faults_;  // The watchdog's.
  std::unique_ptr<GrpcService> grpc_service_;
  std::vector<std::unique_ptr<grpc::Server>> servers_;
  std::unique_ptr<prometheus::Exposer> exposer_;
  Mutex health_mutex_;
  std::optional<std::pair<bool, bool>> published_ ABSL_GUARDED_BY(health_mutex_);
  absl::Notification stopping_;
  std::thread watchdog_;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Service& service,
                                                      const NetworkOptions& options) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  // Reflection can describe only what is linked in.
  std::ignore = grpc::health::v1::HealthCheckRequest::descriptor();
  std::ignore = v1::ServerInfo::descriptor();

  auto parts = std::make_unique<Parts>(service);
  if (!options.metrics_listen.empty()) RULECOV_RETURN_IF_ERROR(parts->StartMetrics(options));
  RULECOV_RETURN_IF_ERROR(parts->StartService(options));
  if (!options.health_listen.empty()) RULECOV_RETURN_IF_ERROR(parts->StartHealth(options));
  parts->StartWatchdog(options.stall_timeout);
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Server::~Server() = default;

const std::string& Server::address() const { return parts_->address; }
const std::string& Server::metrics_address() const { return parts_->metrics_address; }
const std::string& Server::health_address() const { return parts_->health_address; }

bool Server::Drain(absl::Duration delay, absl::Duration timeout) {
  parts_->service.TurnReadinessOff();
  parts_->PublishHealth();
  absl::SleepFor(delay);
  parts_->farewell = absl::Milliseconds(250);
  return parts_->service.admission().Drain(timeout);
}

}  // namespace rulecov
