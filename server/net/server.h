#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/service/service.h"

namespace rulecov {

struct NetworkOptions {
  // "HOST:PORT" or "unix:PATH". Port 0 takes any free port.
  std::string listen = "127.0.0.1:50051";
  // Off if empty. The second serves health without TLS, which Kubernetes' probes cannot speak.
  std::string metrics_listen;
  std::string health_listen;

  // Paths of files.
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
  bool allow_unauthenticated = false;

  // A call whose client neither sends nor reads for this long is cancelled.
  absl::Duration stall_timeout = absl::Seconds(60);
  // Clients are then asked to reconnect, which is when they find new replicas.
  absl::Duration max_connection_age = absl::Minutes(5);
};

// A service on the network. Destroying it cancels the calls that still run.
class Server {
 public:
  // `service` must outlive the server.
  static absl::StatusOr<std::unique_ptr<Server>> Start(Service& service,
                                                       const NetworkOptions& options);
  ~Server();

  // With the ports that were bound; empty for what is off.
  const std::string& address() const;
  const std::string& metrics_address() const;
  const std::string& health_address() const;

  // Turns readiness off, takes calls for `delay` more, and then gives those that run `timeout` to
  // finish. Returns whether they all did.
  bool Drain(absl::Duration delay, absl::Duration timeout);

 private:
  class Parts;
  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace rulecov
