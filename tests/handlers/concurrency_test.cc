// The service without gRPC, so that ThreadSanitizer can watch it.

#include <gmock/gmock.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <gtest/gtest.h>

#include <format>
#include <list>
#include <thread>

#include "absl/time/clock.h"
#include "rulecov/v1/service.pb.h"
#include "server/control/reasons.h"
#include "server/service/log.h"
#include "server/service/parse.h"
#include "server/service/service.h"
#include "tests/handlers/rpc_loads.h"

namespace rulecov {
namespace {

using testing::ElementsAre;

class ScriptedCall final : public Stream {
 public:
  ScriptedCall(const char* path, Messages requests) : path_(path), requests_(std::move(requests)) {}

  absl::Status Serve(Service& service) {
    next_ = 0;
    answer.clear();
    return service.Serve(*FindMethod(path_), *this);
  }

  absl::Status ServeWithRetries(Service& service) {
    absl::Status status = Serve(service);
    for (; IsTransient(status); status = Serve(service)) absl::SleepFor(absl::Milliseconds(5));
    return status;
  }

  std::string answer;  // The last response that was not empty.

 private:
  absl::Status Authenticate() override { return absl::OkStatus(); }

  absl::StatusOr<bool> Read(google::protobuf::Message& message, Reservation& memory,
                            bool /*may_idle*/) override {
    if (next_ == requests_.size()) return false;
    const std::string& bytes = requests_[next_++];
    const auto size = static_cast<int>(bytes.size());
    const auto open = [&] { return google::protobuf::io::ArrayInputStream(bytes.data(), size); };
    RULECOV_RETURN_IF_ERROR(ParseWithinBudget(open, size, message, memory));
    return true;
  }

  absl::Status Write(google::protobuf::Message& message, bool /*last*/) override {
    if (message.ByteSizeLong() > 0) answer = message.SerializeAsString();
    return absl::OkStatus();
  }

  const char* path_;
  const Messages requests_;
  size_t next_ = 0;
};

class ConcurrencyTest : public testing::Test {
 protected:
  void Start(const ServiceOptions& options, const RpcLoads& loads) {
    SetLogLevel(LogLevel::kWarn);
    graph_.reset();
    service_ = Service::Create(options).value();
    ScriptedCall upload(method::kUploadDataset, loads.graph);
    ASSERT_EQ(upload.Serve(*service_), absl::OkStatus());
    v1::Dataset dataset;
    ASSERT_TRUE(dataset.ParseFromString(upload.answer));
    graph_ = service_->catalog().Find(dataset.id());
  }

  std::unique_ptr<Service> service_;
  Catalog::Lease graph_;
};

TEST_F(ConcurrencyTest, EveryRpcAnswersTheSameUnderASmallBudgetAndGivesItAllBack) {
  const RpcLoads loads(20'000, 80'000, /*rules=*/1);
  // The others describe the server, which changes meanwhile.
  const std::array repeatable{method::kUploadDataset, method::kGetDataset, method::kScore,
                              method::kAsk,           method::kMeasure,    method::kSearch};
  std::map<std::string, std::string> expected;
  Start({.backend = BackendChoice::kCpu}, loads);
  for (const char* path : repeatable) {
    ScriptedCall call(path, loads.by_method.at(path));
    ASSERT_EQ(call.Serve(*service_), absl::OkStatus()) << path;
    expected[path] = call.answer;
  }

  Start({.backend = BackendChoice::kCpu,
         .threads = 3,
         .memory_bytes = 64 << 20,
         .cache_bytes = 4 << 20},
        loads);
  std::vector<std::jthread> clients;
  for (const Method& method : Methods()) {
    ASSERT_TRUE(loads.by_method.contains(method.path)) << "RpcLoads needs " << method.path;
    for (int client = 0; client < 4; ++client) {
      clients.emplace_back([&, path = method.path] {
        ScriptedCall call(path, loads.by_method.at(path));
        const absl::Status status = call.ServeWithRetries(*service_);
        if (path == std::string_view(method::kDeleteDataset) && absl::IsNotFound(status)) return;
        EXPECT_EQ(status, absl::OkStatus()) << path;
        EXPECT_TRUE(!expected.contains(path) || call.answer == expected.at(path)) << path;
      });
    }
  }
  clients.clear();
  EXPECT_EQ(service_->memory().reserved(), service_->memory().reserved(MemoryUse::kDatasets));
}

// Takes as many turns as the server has, with rules that never end.
class FairnessTest : public ConcurrencyTest {
 protected:
  static constexpr int kThreads = 2;
  static constexpr int kNodes = 14;

  // Whether there are `count` different nodes. To find that there are not, it tries every order.
  v1::ScoreRequest AllDifferent(int count) const {
    std::string rule = "?- e(V0,_)";
    for (int i = 1; i < count; ++i) {
      rule += std::format(", e(V{},_)", i);
      for (int j = 0; j < i; ++j) rule += std::format(", V{} \\= V{}", j, i);
    }
    v1::ScoreRequest request;
    request.set_dataset_id(graph_->dataset->id());
    request.add_rules(rule);
    return request;
  }

  void SetUp() override {
    Start({.backend = BackendChoice::kCpu, .threads = kThreads}, RpcLoads(kNodes, 400, 1));
    v1::ScoreRequest endless = AllDifferent(kNodes + 1);
    endless.set_work_budget(UINT64_MAX);
    for (int hog = 0; hog < kThreads; ++hog) {
      ScriptedCall& call =
          hogs_.emplace_back(method::kScore, Messages{endless.SerializeAsString()});
      threads_.emplace_back([&] { EXPECT_TRUE(absl::IsCancelled(call.Serve(*service_))); });
    }
  }

  void TearDown() override {
    for (ScriptedCall& hog : hogs_) hog.cancelled = true;
    service_->scheduler().WakeCancelled();
  }

  v1::ScoreResponse Score(const v1::ScoreRequest& request) {
    ScriptedCall call(method::kScore, {request.SerializeAsString()});
    EXPECT_EQ(call.Serve(*service_), absl::OkStatus());
    v1::ScoreResponse response;
    EXPECT_TRUE(response.ParseFromString(call.answer));
    return response;
  }

  std::list<ScriptedCall> hogs_;
  std::vector<std::jthread> threads_;
};

TEST_F(FairnessTest, ACallOfManyTurnsEndsBesideThem) {
  v1::ScoreRequest hard = AllDifferent(kNodes + 1);
  hard.set_work_budget(300'000'000);
  EXPECT_THAT(Score(hard).unfinished(), ElementsAre(0));
  EXPECT_THAT(Score(AllDifferent(3)).positives(), ElementsAre(1));
}

TEST_F(FairnessTest, ATimeLimitEndsACallBesideThem) {
  v1::ScoreRequest limited = AllDifferent(kNodes + 1);
  limited.set_work_budget(UINT64_MAX);
  limited.set_time_limit_micros(200'000);
  EXPECT_THAT(Score(limited).unfinished(), ElementsAre(0));
}

}  // namespace
}  // namespace rulecov
