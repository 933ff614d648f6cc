#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "server/net/server.h"

#define ASSERT_OK(status) ASSERT_EQ(status, absl::OkStatus())
#define EXPECT_OK(status) EXPECT_EQ(status, absl::OkStatus())

namespace rulecov {

// How a test steers the back end of its server, and what it sees of it.
struct Levers {
  std::atomic<bool> hold = false;  // Jobs work without end, as on one hard pattern.
  // If set, a job gives this many results and then holds.
  std::atomic<size_t> hold_after = 0;
  std::atomic<bool> in_service = true;
  std::atomic<int> started = 0;
  std::atomic<int> alive = 0;
};

// The real service and CPU back end, on a loopback port of this process.
class TestServer {
 public:
  explicit TestServer(ServiceOptions service = {}, const NetworkOptions& network = {"127.0.0.1:0"});

  const std::string& address() const { return address_; }
  Service& service() { return *service_; }
  Server& server() { return *server_; }
  Client Connect(absl::Duration retry_for = absl::Seconds(30)) const;

  // Whether no call is left, and only datasets hold memory.
  bool IsIdle();

  Levers levers;

 private:
  std::unique_ptr<Service> service_;
  std::unique_ptr<Server> server_;
  std::string address_;
};

using Answers = std::vector<std::optional<Counts>>;
using Rules = std::vector<std::string>;

std::shared_ptr<const DataSource> DataOf(const std::string& facts, const std::string& examples);
FlatBatch BatchOf(const Rules& rules);

// p(a) and q(b), with the positive f(a) and the negatives f(b) and f(b).
std::shared_ptr<const DataSource> SmallData();
// Rules on it, and their answers.
FlatBatch SmallBatch(size_t size);
Answers SmallAnswers(size_t size);

// A relation p of the numbers from `first` on, each also a positive example of f.
std::shared_ptr<DataSource> NumberData(int64_t first, int64_t count);

std::string ReasonOf(const absl::Status& status);

// Waits until `condition` holds, for longer than any machine should need.
bool Eventually(const std::function<bool()>& condition);

}  // namespace rulecov
