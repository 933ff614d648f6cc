#include <future>
#include <thread>

#include "absl/time/clock.h"
#include "proto/wire/errors.h"
#include "proto/wire/protocol.h"
#include "tests/service/fixture.h"
#include "tests/service/raw_call.h"

namespace rulecov {
namespace {

std::future<absl::StatusOr<Scores>> ScoreLater(const Client& client, const DatasetHandle& dataset,
                                               const ScoreSettings& settings = {}) {
  return std::async(std::launch::async, [&client, dataset, settings] {
    return client.ScoreAll(dataset, SmallBatch(3), settings);
  });
}

class FaultTest : public testing::Test {
 protected:
  // Starts a call that stays inside the back end until `levers.hold` is cleared.
  std::future<absl::StatusOr<Scores>> HoldACall(const ScoreSettings& settings = {}) {
    const int before = server_.levers.started;
    server_.levers.hold = true;
    auto result = ScoreLater(client_, dataset_, settings);
    EXPECT_TRUE(Eventually([&] { return server_.levers.started > before; }));
    return result;
  }

  TestServer server_{{.threads = 1, .max_calls = 2}};
  Client client_ = server_.Connect();
  DatasetHandle dataset_ = client_.Upload(SmallData()).value();
};

TEST_F(FaultTest, AFullQueueRefusesWithAHintThatTheClientFollows) {
  const Client impatient = server_.Connect(absl::ZeroDuration());
  auto first = HoldACall();
  auto second = HoldACall();
  const absl::Status refused = impatient.ScoreAll(dataset_, SmallBatch(3)).status();
  EXPECT_TRUE(absl::IsResourceExhausted(refused));
  EXPECT_EQ(ReasonOf(refused), "OVERLOADED");
  EXPECT_GT(RetryHintOf(refused), absl::ZeroDuration());
  EXPECT_TRUE(IsServing(server_.address()));

  auto third = ScoreLater(client_, dataset_);
  EXPECT_EQ(third.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  server_.levers.hold = false;
  for (auto* call : {&first, &second, &third})
    EXPECT_EQ(call->get().value().counts, SmallAnswers(3));
}

TEST_F(FaultTest, ACancelFreesWorkInsideAHardPattern) {
  std::stop_source stop;
  auto call = HoldACall({.stop = stop.get_token()});
  const absl::Time cancelled = absl::Now();
  stop.request_stop();
  EXPECT_TRUE(Eventually([&] { return server_.IsIdle(); }));
  RecordProperty("freed_ms", absl::ToInt64Milliseconds(absl::Now() - cancelled));
  EXPECT_TRUE(absl::IsCancelled(call.get().status()));
}

TEST_F(FaultTest, ADeadlineFreesWork) {
  server_.levers.hold = true;
  const ScoreSettings settings{.deadline = absl::Now() + absl::Milliseconds(200)};
  EXPECT_TRUE(
      absl::IsDeadlineExceeded(client_.ScoreAll(dataset_, SmallBatch(3), settings).status()));
  EXPECT_TRUE(Eventually([&] { return server_.IsIdle(); }));
}

TEST_F(FaultTest, AnErrorFromTheSinkEndsTheCallAndIsNotRetried) {
  server_.levers.hold_after = 1;
  const auto sink = [](const v1::ScoreResponse&) { return absl::UnavailableError("disk"); };
  EXPECT_EQ(client_.Score(dataset_, SmallBatch(3), {}, sink), absl::UnavailableError("disk"));
  EXPECT_TRUE(Eventually([&] { return server_.IsIdle(); }));
  EXPECT_EQ(server_.levers.started, 1);
}

TEST_F(FaultTest, DeletingADatasetDoesNotDisturbItsRequest) {
  auto call = HoldACall();
  ASSERT_OK(client_.DeleteDataset(dataset_.id));
  EXPECT_GT(server_.service().memory().reserved(MemoryUse::kDatasets), 0);
  server_.levers.hold = false;
  EXPECT_EQ(call.get().value().counts, SmallAnswers(3));
  EXPECT_TRUE(Eventually([&] { return server_.service().memory().reserved() == 0; }));
}

TEST_F(FaultTest, DrainingTurnsReadinessOffAndFinishesRunningCalls) {
  const Client impatient = server_.Connect(absl::ZeroDuration());
  auto call = HoldACall();
  EXPECT_FALSE(server_.server().Drain(absl::ZeroDuration(), absl::Milliseconds(1)));
  EXPECT_FALSE(IsServing(server_.address()));
  EXPECT_FALSE(IsServing(server_.address(), kServiceName));
  EXPECT_TRUE(IsServing(server_.address(), "liveness"));
  EXPECT_EQ(ReasonOf(impatient.ScoreAll(dataset_, SmallBatch(3)).status()), "DRAINING");
  server_.levers.hold = false;
  EXPECT_TRUE(server_.server().Drain(absl::ZeroDuration(), absl::Seconds(60)));
  EXPECT_EQ(call.get().value().counts, SmallAnswers(3));
}

TEST_F(FaultTest, AServerWithNoDeviceInServiceIsNotHealthy) {
  EXPECT_TRUE(IsServing(server_.address(), kServiceName));
  server_.levers.in_service = false;
  EXPECT_TRUE(Eventually([&] { return !IsServing(server_.address(), "liveness"); }));
  EXPECT_FALSE(IsServing(server_.address()));
}

TEST(EvictionTest, TheClientUploadsAgain) {
  TestServer server({.memory_bytes = 64 << 20});
  const Client client = server.Connect();
  const DatasetHandle first = client.Upload(SmallData()).value();
  for (int64_t i = 0; server.service().catalog().stats().evictions == 0; ++i) {
    ASSERT_OK(client.Upload(NumberData(i, 100'000)).status());
  }
  EXPECT_TRUE(absl::IsNotFound(client.ScoreAll({first.id}, SmallBatch(3)).status()));
  EXPECT_EQ(client.ScoreAll(first, SmallBatch(3)).value().counts, SmallAnswers(3));

  const absl::Status too_large = client.Upload(NumberData(0, 600'000)).status();
  EXPECT_EQ(ReasonOf(too_large), "LARGER_THAN_MEMORY");
  EXPECT_FALSE(RetryHintOf(too_large));
}

TEST(RestartTest, TheClientResumesAndDeliversEachResultOnce) {
  auto server = std::make_unique<TestServer>();
  const std::string address = server->address();
  server->levers.hold_after = 40;
  const Client client = server->Connect();
  const DatasetHandle dataset = client.Upload(SmallData()).value();

  Scores scores(100);
  std::atomic<int> results = 0;
  auto call = std::async(std::launch::async, [&] {
    return client.Score(dataset, SmallBatch(100), {}, [&](const v1::ScoreResponse& chunk) {
      scores.Add(chunk);
      results += chunk.patterns_size();
      return absl::OkStatus();
    });
  });
  ASSERT_TRUE(Eventually([&] { return results == 40; }));
  server.reset();
  server = std::make_unique<TestServer>(ServiceOptions(), NetworkOptions{address});
  EXPECT_OK(call.get());
  EXPECT_EQ(results, 100);
  EXPECT_EQ(scores.counts, SmallAnswers(100));
}

TEST(ReplicaTest, OneBatchIsSpreadOverAllAndSurvivesTheLossOfOne) {
  std::array<std::optional<TestServer>, 3> servers;
  std::string addresses;
  for (auto& server : servers) addresses += server.emplace().address() + ",";
  const Client client = Client::Connect(ChannelOptions{addresses}).value();
  const DatasetHandle dataset = client.Upload(SmallData()).value();
  const FlatBatch batch = SmallBatch(1000);
  // Until gRPC has connected to a replica, it leaves it out.
  EXPECT_TRUE(Eventually([&] {
    for (auto& server : servers) server->levers.started = 0;
    EXPECT_EQ(client.ScoreAll(dataset, batch).value().counts, SmallAnswers(1000));
    return std::ranges::all_of(servers, [](auto& server) { return server->levers.started > 0; });
  }));
  servers[1].reset();
  EXPECT_EQ(client.ScoreAll(dataset, batch).value().counts, SmallAnswers(1000));
}

}  // namespace
}  // namespace rulecov
