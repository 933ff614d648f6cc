// What gRPC does by default, and a server that is left running must not.

#include <unistd.h>

#include <thread>

#include "absl/time/clock.h"
#include "proto/wire/protocol.h"
#include "tests/service/fixture.h"
#include "tests/service/raw_call.h"

namespace rulecov {
namespace {

absl::Status StartBeside(const NetworkOptions& options) {
  const auto service = Service::Create({BackendChoice::kCpu}).value();
  return Server::Start(*service, options).status();
}

TEST(GrpcTrapTest, ASecondServerCannotShareAnAddress) {
  const std::string socket = "unix:" + testing::TempDir() + "rulecov" + std::to_string(getpid());
  for (const std::string& address : {std::string("127.0.0.1:0"), socket}) {
    const TestServer first({}, {address});
    EXPECT_FALSE(StartBeside({first.address()}).ok());
    EXPECT_OK(first.Connect().ListDatasets().status());
  }
}

TEST(GrpcTrapTest, ABusyMetricsPortIsAnError) {
  const TestServer first;
  EXPECT_THAT(std::string(StartBeside({"127.0.0.1:0", first.address()}).message()),
              testing::HasSubstr("cannot serve metrics"));
}

TEST(GrpcTrapTest, AnOpenHealthWatchDoesNotBlockShutdown) {
  std::optional<TestServer> server(std::in_place);
  RawCall watch(RawChannel(server->address()), "/grpc.health.v1.Health/Watch");
  watch.Write("");
  ASSERT_TRUE(watch.Read());
  EXPECT_TRUE(server->server().Drain(absl::ZeroDuration(), absl::Seconds(60)));
  server.reset();
  EXPECT_FALSE(watch.Finish().ok());
}

TEST(GrpcTrapTest, FrequentKeepalivePingsDoNotKillAStream) {
  TestServer server;
  v1::ScoreRequest request;
  request.set_dataset_id(server.Connect().Upload(SmallData()).value().id);
  request.add_rules("f(X):-p(X)");
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 100);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  RawCall call(RawChannel(server.address(), arguments), method::kScore);
  server.levers.hold = true;
  call.Write(request.SerializeAsString());
  const std::jthread release([&] {
    absl::SleepFor(absl::Milliseconds(4500));  // Older clients ping at most once a second.
    server.levers.hold = false;
  });
  EXPECT_OK(call.Finish());
}

TEST(GrpcTrapTest, ReflectionDescribesTheServiceAndHealth) {
  const TestServer server;
  for (const std::string symbol : {kServiceName, "grpc.health.v1.Health"}) {
    RawCall call(RawChannel(server.address()),
                 "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo");
    constexpr char kFileContainingSymbol = 4 << 3 | 2;
    call.Write(std::string{kFileContainingSymbol, static_cast<char>(symbol.size())} + symbol);
    EXPECT_THAT(call.Read().value_or(""), testing::HasSubstr(".proto")) << symbol;
  }
}

TEST(GrpcTrapTest, AStalledCallIsCancelled) {
  TestServer server({}, {.listen = "127.0.0.1:0", .stall_timeout = absl::Milliseconds(100)});
  RawCall silent(RawChannel(server.address()), method::kUploadDataset);
  EXPECT_FALSE(silent.Read());
  EXPECT_TRUE(absl::IsCancelled(silent.Finish()));
  EXPECT_TRUE(Eventually([&] { return server.IsIdle(); }));
}

TEST(GrpcTrapTest, AnOldConnectionIsReplacedWithoutBreakingItsCalls) {
  TestServer server({}, {.listen = "127.0.0.1:0", .max_connection_age = absl::Milliseconds(100)});
  const Client client = server.Connect();
  const DatasetHandle dataset = client.Upload(SmallData()).value();
  server.levers.hold = true;
  const std::jthread release([&] {
    absl::SleepFor(absl::Milliseconds(400));
    server.levers.hold = false;
  });
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(client.ScoreAll(dataset, SmallBatch(3)).value().counts, SmallAnswers(3));
  }
  EXPECT_EQ(server.levers.started, 2);
}

}  // namespace
}  // namespace rulecov
