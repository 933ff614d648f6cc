// Requests that would blow up a naive server, sent to the real program. Each test ends by checking
// that its resident memory never passed its budget, and that it still serves.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <list>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "proto/wire/protocol.h"
#include "proto/wire/values.h"
#include "tests/service/fixture.h"
#include "tests/service/raw_call.h"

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
  void SetUp() override {
    std::array<int, 2> input{};
    std::array<int, 2> output{};
    ASSERT_EQ(pipe2(input.data(), O_CLOEXEC) | pipe2(output.data(), O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    const std::string memory = absl::StrCat("--memory=", kBudgetMiB, "MiB");
    const char* arguments[] = {
        RULECOV_SERVER_PATH, "--listen=127.0.0.1:0", memory.c_str(),     "--backend=cpu",
        "--threads=2",       "--exit-with-stdin",    "--log-level=warn", nullptr};
    ASSERT_EQ(
        posix_spawn(&pid_, arguments[0], &actions, nullptr, const_cast<char**>(arguments), environ),
        0);
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    close(output[1]);
    lifeline_ = input[1];
    std::string line;
    for (char next = 0; read(output[0], &next, 1) == 1 && next != '\n';) line += next;
    close(output[0]);
    address_ = line.substr(line.rfind(' ') + 1);
    client_.emplace(Client::Connect(ChannelOptions{address_}).value());
  }

  void TearDown() override {
    EXPECT_EQ(client_->ScoreAll(client_->Upload(SmallData()).value(), SmallBatch(3)).value().counts,
              SmallAnswers(3));
    std::ifstream status(absl::StrCat("/proc/", pid_, "/status"));
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    size_t peak_kib = 0;
    EXPECT_TRUE(status >> peak_kib);
    EXPECT_LE(peak_kib >> 10, kCapMiB);
    RecordProperty("peak_mib", static_cast<int>(peak_kib >> 10));
    close(lifeline_);
    int exit_status = -1;
    waitpid(pid_, &exit_status, 0);
    EXPECT_EQ(exit_status, 0);
  }

  pid_t pid_ = 0;
  int lifeline_ = -1;
  std::string address_;
  std::optional<Client> client_;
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

  const DatasetHandle dataset = client_->Upload(SmallData()).value();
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
  request.set_dataset_id(client_->Upload(NumberData(0, 100'000)).value().id);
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
