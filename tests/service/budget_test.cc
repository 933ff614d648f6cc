// Sound requests that together want several times the memory that the real program may have.

#include <thread>

#include "absl/time/clock.h"
#include "proto/wire/protocol.h"
#include "server/control/reasons.h"
#include "tests/handlers/rpc_loads.h"
#include "tests/service/fixture.h"
#include "tests/service/raw_call.h"
#include "tests/service/server_process.h"

namespace rulecov {
namespace {

class BudgetTest : public testing::Test {
 protected:
  static constexpr size_t kBudgetMib = 256;

  void Load(int rules) {
    loads_.emplace(200'000, 800'000, rules);
    ASSERT_OK(SendRaw(server_.address(), method::kUploadDataset, loads_->graph));
    ASSERT_TRUE(
        holder_.emplace(RawChannel(server_.address()), method::kAsk).Write(loads_->hold_graph));
    ASSERT_TRUE(holder_->Read());
  }

  void StartClients(const char* path, int count) {
    const auto call = [this, path] {
      const auto send = [&] {
        return SendRaw(server_.address(), path, loads_->by_method.at(path));
      };
      absl::Status status = send();
      for (; IsTransient(status); status = send()) absl::SleepFor(kRetryDelay);
      if (path == std::string_view(method::kDeleteDataset) && absl::IsNotFound(status)) return;
      EXPECT_OK(status) << path;
    };
    for (int client = 0; client < count; ++client) clients_.emplace_back(call);
  }

  void TearDown() override {
    clients_.clear();
    EXPECT_LE(server_.PeakMib(), kBudgetMib);
  }

  ServerProcess server_{kBudgetMib, /*threads=*/16};
  std::optional<RpcLoads> loads_;
  std::optional<RawCall> holder_;
  std::vector<std::jthread> clients_;
};

TEST_F(BudgetTest, EveryRpcAtOnce) {
  Load(/*rules=*/2);
  for (const Method& method : Methods()) StartClients(method.path, 6);
}

TEST_F(BudgetTest, ManyCallsThatMeasure) {
  Load(/*rules=*/1);
  StartClients(method::kMeasure, 32);
}

TEST_F(BudgetTest, OneCallThatMeasuresOnManyThreads) {
  Load(/*rules=*/16);
  StartClients(method::kMeasure, 1);
}

}  // namespace
}  // namespace rulecov
