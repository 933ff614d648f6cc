#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <print>
#include <thread>

#include "core/base/status_macros.h"
#include "server/control/host.h"
#include "server/net/server.h"
#include "server/process/service_flags.h"
#include "server/service/log.h"

namespace rulecov {
namespace {

struct ServerFlags {
  ServiceOptions service;
  NetworkOptions network;
  absl::Duration drain_delay;
  absl::Duration drain_timeout = absl::Seconds(25);
  bool exit_with_stdin = false;
  LogLevel log_level = LogLevel::kInfo;
};

void AddNetworkFlags(CLI::App& app, NetworkOptions& network) {
  app.add_option("--listen", network.listen, "HOST:PORT or unix:PATH; port 0 takes a free one")
      ->type_name("ADDR")
      ->capture_default_str();
  app.add_option("--metrics-listen", network.metrics_listen, "Serve /metrics here")
      ->type_name("ADDR");
  app.add_option("--health-listen", network.health_listen, "Also serve health here, without TLS")
      ->type_name("ADDR");
  AddFile(app, "--tls-cert", network.tls_cert, "The server's certificate chain, as PEM");
  AddFile(app, "--tls-key", network.tls_key, "Its private key");
  AddFile(app, "--tls-client-ca", network.tls_client_ca, "Require client certificates by this CA");
  AddFile(app, "--token-file", network.token_file, "Require one of these tokens, one a line");
  app.add_flag("--allow-unauthenticated", network.allow_unauthenticated,
               "Serve anyone, even beyond loopback");
  AddSeconds(app, "--stall-timeout", network.stall_timeout,
             "Cancel a call whose client neither sends nor reads for this long", 0.1);
  AddSeconds(app, "--max-connection-age", network.max_connection_age,
             "Ask clients to reconnect after this long, so that they find new replicas", 0.1);
}

void AddServerFlags(CLI::App& app, ServerFlags& flags) {
  AddNetworkFlags(app, flags.network);
  AddServiceFlags(app, flags.service);
  AddSize(app, "--max-message", flags.service.max_message_bytes,
          "The largest request message [64MiB, or a sixteenth of --memory]");
  app.add_option("--max-calls", flags.service.max_calls, "Refuse calls beyond this many in flight")
      ->check(CLI::Range(1, 10'000))
      ->capture_default_str();
  AddSeconds(app, "--drain-delay", flags.drain_delay,
             "After SIGTERM, still take calls for this long");
  AddSeconds(app, "--drain-timeout", flags.drain_timeout,
             "Then give running calls this long to finish");
  app.add_flag("--exit-with-stdin", flags.exit_with_stdin,
               "Exit when standard input ends, as it does when a parent process dies");
  AddChoice(app, "--log-level", flags.log_level,
            {{"debug", LogLevel::kDebug},
             {"info", LogLevel::kInfo},
             {"warn", LogLevel::kWarn},
             {"error", LogLevel::kError}},
            "debug logs every call [info]");
  app.set_version_flag("--version", RULECOV_VERSION);
}

// Sent by the server to itself. Not SIGHUP, which must stay ignored under nohup.
constexpr int kStdinEnded = SIGUSR1;

// Must run before any thread starts, so that all inherit the mask.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, kStdinEnded}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

void SignalWhenStdinEnds() {
  std::thread([] {
    for (char ignored = 0; read(STDIN_FILENO, &ignored, 1) > 0;) {
    }
    kill(getpid(), kStdinEnded);
  }).detach();
}

void Announce(const Server& server, Service& service) {
  std::println("listening on {}", server.address());
  if (!server.metrics_address().empty()) std::println("metrics on {}", server.metrics_address());
  if (!server.health_address().empty()) std::println("health on {}", server.health_address());
  std::fflush(stdout);
  Log(LogLevel::kInfo, "started",
      {{"version", RULECOV_VERSION},
       {"address", server.address()},
       {"threads", service.limits().threads},
       {"memory_bytes", static_cast<int64_t>(service.limits().memory_bytes)}});
  for (const DeviceState& device : service.backend().Devices()) {
    Log(LogLevel::kInfo, "device", {{"backend", device.backend}, {"name", device.name}});
  }
  if (!service.why_no_gpu().empty())
    Log(LogLevel::kInfo, "no GPU", {{"cause", service.why_no_gpu()}});
}

absl::Status RunServer(const ServerFlags& flags) {
  const sigset_t signals = BlockStopSignals();
  RULECOV_ASSIGN_OR_RETURN(const ServiceLimits limits, LimitsFor(flags.service));
  KeepFreedMemory(limits.threads, limits.memory_bytes);
  WarmHeap();
  RULECOV_ASSIGN_OR_RETURN(const auto service, Service::Create(flags.service));
  RULECOV_ASSIGN_OR_RETURN(const auto server, Server::Start(*service, flags.network));
  Announce(*server, *service);
  if (flags.exit_with_stdin) SignalWhenStdinEnds();

  int received = 0;
  sigwait(&signals, &received);
  // With the parent gone, nobody waits for answers.
  if (received == kStdinEnded) return absl::OkStatus();
  Log(LogLevel::kInfo, "draining", {{"calls", service->admission().inside()}});
  if (!server->Drain(flags.drain_delay, flags.drain_timeout)) {
    Log(LogLevel::kWarn, "cancelling calls", {{"calls", service->admission().inside()}});
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace rulecov

int main(int argc, char** argv) {
  using rulecov::LogLevel;
  CLI::App app("Tells rule learners which examples each rule covers.", "rulecov-server");
  rulecov::ServerFlags flags;
  rulecov::AddServerFlags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  rulecov::SetLogLevel(flags.log_level);
  const absl::Status status = rulecov::RunServer(flags);
  if (!status.ok()) {
    rulecov::Log(LogLevel::kError, "cannot start", {{"cause", std::string(status.message())}});
    return 1;
  }
  rulecov::Log(LogLevel::kInfo, "stopped");
}
