// Requests that would blow up a naive server, sent to the real program. Each test ends by checking
// that its resident memory never passed its budget, and that it still serves.

#include <list>

#include "absl/time/clock.h"
#include "proto/wire/protocol.h"
#include "proto/wire/values.h"
#include "tests/service/fixture.h"
#include "tests/service/raw_call.h"
#include "tests/service/server_process.h"

namespace rulecov {
namespace {

constexpr size_t kCapMiB = 200;
// The default under such a cap. The rest is for the program, and for what malloc holds back.
constexpr size_t kBudgetMiB = kCapMiB / 5 * 4;
constexpr size_t kHugeBytes = 256 << 20;

std::string Repeated(const std::string& unit, size_t bytes) {
  std::string text = unit;
  while (text.size() < bytes) text += text;
  return text;
}

class MemoryCapTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(client_.ScoreAll(client_.Upload(SmallData()).value(), SmallBatch(3)).value().counts,
              SmallAnswers(3));
    EXPECT_LE(server_.PeakMib(), kCapMiB);
  }

  const ServerProcess server_{kBudgetMiB, /*threads=*/2};
  const std::string address_ = server_.address();
  const Client client_ = Client::Connect(ChannelOptions{address_}).value();
};

TEST_F(MemoryCapTest, Oversized) {
  for (const size_t bytes : {size_t{12} << 20, kHugeBytes}) {
    const std::vector<std::string> huge{std::string(bytes, 'x')};
    for (const char* path : {method::kScore, method::kGetDataset, "/grpc.health.v1.Health/Check"}) {
      EXPECT_FALSE(SendRaw(address_, path, huge).ok()) << path;
    }
  }
}

TEST_F(MemoryCapTest, Compressed) {
  for (const char* path : {method::kScore, "/grpc.health.v1.Health/Check"}) {
    RawCall call(RawChannel(address_), path, /*gzip=*/true);
    call.Write(std::string(kHugeBytes, 'x'));
    EXPECT_FALSE(call.Finish().ok()) << path;
  }
}

TEST_F(MemoryCapTest, Truncated) {
  v1::UploadPart part;
  for (int64_t i = 0; i < 100'000; ++i) AppendValue(i, *part.mutable_values());
  const std::string whole = part.SerializeAsString();
  for (int round = 0; round < 30; ++round) {
    EXPECT_EQ(ReasonOf(SendRaw(address_, method::kUploadDataset, {whole, whole.substr(0, 1000)})),
              "MALFORMED_MESSAGE");
    EXPECT_EQ(ReasonOf(SendRaw(address_, method::kUploadDataset, {whole})), "TRUNCATED_STREAM");
  }
}

TEST_F(MemoryCapTest, Amplifying) {
  // Empty strings, empty messages and empty unknown fields.
  for (const char tag : {3 << 3 | 2, 4 << 3 | 2, 15 << 3 | 2}) {
    EXPECT_EQ(ReasonOf(SendRaw(address_, method::kScore, {Repeated({tag, 0}, 8 << 20)})),
              "TOO_MANY_FIELDS");
  }
  EXPECT_EQ(ReasonOf(SendRaw(address_, method::kScore, {Repeated({15 << 3 | 3}, 8 << 20)})),
            "MALFORMED_MESSAGE");

  const DatasetHandle dataset = client_.Upload(SmallData()).value();
  v1::ScoreRequest names;
  names.set_dataset_id(dataset.id);
  for (int i = 0; i < 1'000'000; ++i) AppendValue("", *names.mutable_batch()->mutable_constants());
  v1::ScoreRequest text;
  text.set_dataset_id(dataset.id);
  text.add_rules("f(X):-" + Repeated("p,", 8 << 20) + "p");
  for (const v1::ScoreRequest* request : {&names, &text}) {
    EXPECT_EQ(ReasonOf(SendRaw(address_, method::kScore, {request->SerializeAsString()})),
              "LARGER_THAN_MEMORY");
  }
}

TEST_F(MemoryCapTest, EndlessUpload) {
  RawCall call(RawChannel(address_), method::kUploadDataset);
  v1::UploadPart part;
  int64_t next = 0;
  do {
    part.Clear();
    for (int i = 0; i < 10'000; ++i) AppendValue(std::to_string(next++), *part.mutable_values());
  } while (call.Write(part.SerializeAsString()) && next < 20'000'000);
  EXPECT_EQ(ReasonOf(call.Finish()), "LARGER_THAN_MEMORY");
}

TEST_F(MemoryCapTest, StalledReaders) {
  v1::ScoreRequest request;
  request.set_dataset_id(client_.Upload(NumberData(0, 100'000)).value().id);
  request.set_want_bitsets(true);
  for (int i = 0; i < 400; ++i) request.add_rules("f(X):-p(X)");  // 5 MB of replies.
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  const auto channel = RawChannel(address_, arguments);
  std::list<RawCall> calls;
  for (int i = 0; i < 300; ++i) {
    calls.emplace_back(channel, method::kScore).Write(request.SerializeAsString());
  }
  absl::SleepFor(absl::Milliseconds(500));
  std::map<std::string, int> outcomes;
  for (RawCall& call : calls) ++outcomes[ReasonOf(call.Finish())];
  EXPECT_THAT(outcomes, testing::ElementsAre(testing::Key("MEMORY_EXHAUSTED"), testing::Key("OK")));
}

}  // namespace
}  // namespace rulecov
