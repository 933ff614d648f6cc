#include <thread>

#include "client/cpp/question_stream.h"
#include "tests/service/fixture.h"

namespace rulecov {
namespace {

v1::AskRequest CountQuestion(const std::string& rule, bool of_negatives = false) {
  v1::AskRequest request;
  request.add_rules(rule);
  v1::Question& question = *request.add_questions();
  question.set_kind(v1::Question::KIND_COUNT);
  question.set_of_negatives(of_negatives);
  return request;
}

std::optional<uint64_t> CountFrom(const absl::StatusOr<v1::AskResponse>& response) {
  EXPECT_OK(response.status());
  if (!response.ok() || !response->answers(0).has_count()) return std::nullopt;
  return response->answers(0).count();
}

TEST(QuestionStreamTest, GoesOnAfterARefusalAndAnEviction) {
  TestServer server;
  const Client client = server.Connect();
  const DatasetHandle dataset = client.Upload(SmallData()).value();
  {
    QuestionStream stream(client, dataset, {{"wrong", "neg(f)"}});
    EXPECT_EQ(CountFrom(stream.Ask(CountQuestion("f(X) :- p(X)."))), 1);
    EXPECT_EQ(CountFrom(stream.Ask(CountQuestion("f(X) :- q(X).", true))), 2);
    EXPECT_EQ(ReasonOf(stream.Ask(CountQuestion("f(X) :- r(X).")).status()), "UNKNOWN_RELATION");
    ASSERT_OK(client.DeleteDataset(dataset.id));
    EXPECT_EQ(CountFrom(stream.Ask(CountQuestion("wrong(X), q(X)."))), 1);
  }
  EXPECT_TRUE(Eventually([&] { return server.IsIdle(); }));
}

TEST(QuestionStreamTest, AnIdleStreamDoesNotHoldUpADrain) {
  TestServer server;
  const Client client = server.Connect();
  QuestionStream stream(client, client.Upload(SmallData()).value());
  EXPECT_EQ(CountFrom(stream.Ask(CountQuestion("f(X) :- p(X)."))), 1);
  EXPECT_TRUE(server.server().Drain(absl::ZeroDuration(), absl::Seconds(20)));
}

TEST(QuestionStreamTest, AStopFreesTheServer) {
  TestServer server;
  const Client client = server.Connect();
  std::stop_source stop;
  QuestionStream stream(client, client.Upload(SmallData()).value(), {}, stop.get_token());
  server.levers.hold = true;
  const std::jthread stopper([&] {
    Eventually([&] { return server.levers.started > 0; });
    stop.request_stop();
  });
  EXPECT_TRUE(absl::IsCancelled(stream.Ask(CountQuestion("f(X) :- p(X).")).status()));
  EXPECT_TRUE(Eventually([&] { return server.IsIdle(); }));
}

TEST(MeasureTest, SpreadsOverReplicasThatLackTheGraph) {
  TestServer first;
  TestServer second;
  const DatasetHandle graph =
      first.Connect().Upload(DataOf("e(a,b). e(b,a). e(b,c). e(c,c).", "")).value();
  const Client client =
      Client::Connect(ChannelOptions{first.address() + "," + second.address()}).value();
  Rules rules;
  std::vector<RuleMeasures> expected;
  for (int i = 0; i < 300; ++i) {
    rules.insert(rules.end(), {"e(X,Y) :- e(Y,X).", "e(X,Y) :- e(X,A), e(B,Y)."});
    expected.insert(expected.end(), {ExactMeasures{3, 4, 4, 4}, Unmeasured::kStopped});
  }
  EXPECT_EQ(client.MeasureAll(graph, rules, {.cap = 4}).value().rules, expected);
  EXPECT_EQ(client.MeasureAll(graph, BatchOf(rules), {.cap = 4}).value().rules, expected);
  EXPECT_EQ(client.MeasureAll(graph, rules, {.object_identity = true}).value().rules.front(),
            RuleMeasures(ExactMeasures{2, 3, 3, 4}));
}

}  // namespace
}  // namespace rulecov
