#include <future>

#include "absl/time/clock.h"
#include "client/cpp/question_stream.h"
#include "proto/wire/errors.h"
#include "proto/wire/protocol.h"
#include "tests/service/fixture.h"

// A time limit holds while the client waits for a busy server.
namespace rulecov {
namespace {

constexpr absl::Duration kShortLimit = absl::Milliseconds(100);

v1::AskRequest TwoQuestionsWithin(absl::Duration time_limit) {
  v1::AskRequest request;
  for (const char* rule : {"f(X) :- p(X).", "f(X) :- q(X)."}) {
    request.add_rules(rule);
    request.add_questions()->set_kind(v1::Question::KIND_COUNT);
  }
  request.set_time_limit_micros(absl::ToInt64Microseconds(time_limit));
  return request;
}

// A real server whose one place is taken until the test ends.
class FullServerTest : public testing::Test {
 protected:
  FullServerTest() {
    server_.levers.hold = true;
    held_ = std::async(std::launch::async,
                       [this] { return client_.ScoreAll(dataset_, SmallBatch(3)).status(); });
    EXPECT_TRUE(Eventually([&] { return server_.levers.started > 0; }));
  }
  ~FullServerTest() override { server_.levers.hold = false; }

  TestServer server_{{.threads = 1, .max_calls = 1}};
  Client client_ = server_.Connect();
  Client impatient_ = server_.Connect(kShortLimit);
  DatasetHandle dataset_ = client_.Upload(SmallData()).value();
  std::future<absl::Status> held_;
};

TEST_F(FullServerTest, PatternsAreUnfinished) {
  const ScoreSettings settings{.want_bitsets = true, .time_limit = kShortLimit};
  const Scores scores = client_.ScoreAll(dataset_, SmallBatch(3), settings).value();
  EXPECT_EQ(scores.counts, Answers(3));
  EXPECT_THAT(scores.backends, testing::IsEmpty());
}

TEST_F(FullServerTest, RulesToMeasureAreUnfinished) {
  std::vector<uint32_t> unfinished;
  const auto gather = [&](const v1::MeasureResponse& chunk) {
    unfinished.append_range(chunk.unfinished());
    return absl::OkStatus();
  };
  const Rules rules(2, "e(X,Y) :- e(Y,X).");
  EXPECT_OK(client_.Measure(dataset_, rules, {.time_limit = kShortLimit}, gather));
  EXPECT_THAT(unfinished, testing::ElementsAre(0, 1));
}

TEST_F(FullServerTest, ASearchIsCutShort) {
  const v1::SearchResponse answer = client_.Search(dataset_, {.time_limit = kShortLimit}).value();
  EXPECT_EQ(answer.end(), v1::SearchResponse::END_DEADLINE);
  EXPECT_EQ(answer.scored(), 0);
}

TEST_F(FullServerTest, QuestionsAreUnfinishedAndTheStreamGoesOn) {
  QuestionStream stream(client_, dataset_);
  const v1::AskResponse late = stream.Ask(TwoQuestionsWithin(kShortLimit)).value();
  ASSERT_EQ(late.answers_size(), 2);
  EXPECT_TRUE(std::ranges::all_of(late.answers(), &v1::Answer::has_unfinished));
  server_.levers.hold = false;
  EXPECT_EQ(stream.Ask(TwoQuestionsWithin(absl::Hours(1))).value().answers(0).count(), 1);
}

TEST_F(FullServerTest, WhatEndsBeforeTheTimeLimitIsStillAnError) {
  ScoreSettings settings{.time_limit = absl::Hours(1)};
  EXPECT_EQ(ReasonOf(impatient_.ScoreAll(dataset_, SmallBatch(3), settings).status()),
            "OVERLOADED");
  settings.deadline = absl::Now() + kShortLimit;
  EXPECT_FALSE(client_.ScoreAll(dataset_, SmallBatch(3), settings).ok());
}

// Fails every call but that of Connect. The first to fail brings `first_response` before it does.
class RefusingTransport final : public Transport {
 public:
  RefusingTransport(absl::Status refusal, const google::protobuf::Message* first_response,
                    int& calls)
      : refusal_(std::move(refusal)), first_response_(first_response), calls_(calls) {}

  absl::Status Run(const Exchange& exchange) override {
    if (std::string_view(exchange.method) == method::kGetServerInfo) {
      static_cast<v1::ServerInfo&>(exchange.response)
          .mutable_limits()
          ->set_max_message_bytes(1 << 20);
      return absl::OkStatus();
    }
    if (++calls_ == 1 && first_response_ != nullptr) {
      exchange.response.CopyFrom(*first_response_);
      EXPECT_OK(exchange.on_response());
    }
    return refusal_;
  }

 private:
  const absl::Status refusal_;
  const google::protobuf::Message* const first_response_;
  int& calls_;
};

class RefusedCallTest : public testing::Test {
 protected:
  Client Connect(const absl::Status& refusal, absl::Duration retry_for,
                 const google::protobuf::Message* first_response = nullptr) {
    return Client::Connect(std::make_unique<RefusingTransport>(refusal, first_response, calls_),
                           {.retry_for = retry_for})
        .value();
  }

  // Its hint outlasts the test's own timeout, so only the time limit can end the wait.
  const absl::Status no_memory_ = WithRetryHint(
      Refuse({"MEMORY_EXHAUSTED", absl::StatusCode::kResourceExhausted}, "busy"), absl::Hours(1));
  const DatasetHandle dataset_{"id"};
  int calls_ = 0;
};

TEST_F(RefusedCallTest, ResultsThatCameBeforeAreKept) {
  v1::ScoreResponse second_pattern;
  second_pattern.add_patterns(1);
  second_pattern.add_positives(0);
  second_pattern.add_negatives(2);
  const Client client = Connect(no_memory_, absl::Hours(2), &second_pattern);
  EXPECT_EQ(client.ScoreAll(dataset_, SmallBatch(3), {.time_limit = kShortLimit}).value().counts,
            (Answers{std::nullopt, Counts{0, 2}, std::nullopt}));
  EXPECT_EQ(calls_, 1);
}

TEST_F(RefusedCallTest, ASearchKeepsItsBestSoFar) {
  v1::SearchResponse state;
  state.set_scored(7);
  state.add_best()->set_rule("f(A) :- p(A).");
  const Client client = Connect(no_memory_, absl::Hours(2), &state);
  const v1::SearchResponse answer = client.Search(dataset_, {.time_limit = kShortLimit}).value();
  EXPECT_EQ(answer.end(), v1::SearchResponse::END_DEADLINE);
  EXPECT_EQ(answer.scored(), 7);
  EXPECT_EQ(answer.best_size(), 1);
  EXPECT_EQ(calls_, 1);
}

TEST_F(RefusedCallTest, AServerThatIsAwayStaysAnError) {
  const absl::Status draining = WithRetryHint(
      Refuse({"DRAINING", absl::StatusCode::kUnavailable}, "going"), absl::Milliseconds(5));
  const absl::Duration limit = absl::Milliseconds(1);
  for (const absl::Status& away : {absl::UnavailableError("no connection"), draining}) {
    const Client client = Connect(away, kShortLimit);
    EXPECT_EQ(client.ScoreAll(dataset_, SmallBatch(3), {.time_limit = limit}).status(), away);
    EXPECT_EQ(client.MeasureAll(dataset_, SmallBatch(3), {.time_limit = limit}).status(), away);
    EXPECT_EQ(client.Search(dataset_, {.time_limit = limit}).status(), away);
    EXPECT_EQ(QuestionStream(client, dataset_).Ask(TwoQuestionsWithin(limit)).status(), away);
  }
}

}  // namespace
}  // namespace rulecov
