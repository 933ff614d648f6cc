#include <map>

#include "tests/service/fixture.h"

namespace rulecov {
namespace {

// Stands in for DNS, so that no query leaves the process.
class LateNameTest : public testing::Test {
 protected:
  // From its lookup number `lookups` on, `name` resolves to `address`.
  void Publish(const std::string& name, const std::string& address, int lookups) {
    records_[name] = {address, lookups};
  }

  absl::StatusOr<Client> Connect(const ChannelOptions& channel, absl::Duration connect_for) {
    const auto resolve = [&](const std::string& name) -> absl::StatusOr<std::vector<Endpoint>> {
      if (!name.contains(':')) return Resolve(name);  // Refused before any lookup.
      const int lookup = ++lookups_[name];
      const auto record = records_.find(name);
      if (record == records_.end() || lookup < record->second.first_lookup) {
        return absl::UnavailableError("cannot resolve " + name);
      }
      return Resolve(record->second.address);
    };
    return Client::Connect(channel, {.connect_for = connect_for}, resolve);
  }

  struct Record {
    std::string address;
    int first_lookup = 0;
  };

  TestServer server_;
  std::map<std::string, Record> records_;
  std::map<std::string, int> lookups_;
};

TEST_F(LateNameTest, ANameIsLookedUpUntilItResolves) {
  Publish("pods.test:1", server_.address(), 3);
  const absl::StatusOr<Client> client = Connect({"pods.test:1"}, absl::Seconds(60));
  ASSERT_OK(client.status());
  EXPECT_EQ(lookups_["pods.test:1"], 3);
  EXPECT_EQ(client->retry_options().connect_for, absl::Seconds(60));
  EXPECT_OK(client->ListDatasets().status());
}

TEST_F(LateNameTest, EveryNameOfAListIsWaitedFor) {
  const TestServer other;
  Publish("a.test:1", server_.address(), 2);
  Publish("b.test:1", other.address(), 4);
  const absl::StatusOr<Client> client = Connect({"a.test:1, b.test:1"}, absl::Seconds(60));
  ASSERT_OK(client.status());
  EXPECT_EQ(client->transport().replicas(), 2);
}

TEST_F(LateNameTest, TheErrorNamesWhatNeverResolved) {
  Publish("a.test:1", server_.address(), 1);
  for (const absl::Duration connect_for : {absl::ZeroDuration(), absl::Milliseconds(300)}) {
    EXPECT_EQ(Connect({"a.test:1,b.test:1"}, connect_for).status(),
              absl::UnavailableError(
                  "cannot reach a server at a.test:1,b.test:1: cannot resolve b.test:1"));
  }
}

TEST_F(LateNameTest, OnceANameResolvesItIsNotBlamed) {
  const std::string vacated = TestServer().address();
  Publish("pods.test:1", vacated, 2);
  const absl::Status status = Connect({"pods.test:1"}, absl::Seconds(2)).status();
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_THAT(std::string(status.message()), testing::Not(testing::HasSubstr("cannot resolve")));
}

TEST_F(LateNameTest, AMistakeIsReportedWithoutWaiting) {
  EXPECT_TRUE(absl::IsInvalidArgument(Connect({"a.test:1,no-port"}, absl::Seconds(60)).status()));
  EXPECT_EQ(lookups_["a.test:1"], 1);
  const ChannelOptions lone_key{.address = "b.test:1", .tls_key = "key.pem"};
  EXPECT_TRUE(absl::IsInvalidArgument(Connect(lone_key, absl::Seconds(60)).status()));
  EXPECT_EQ(lookups_["b.test:1"], 0);
}

}  // namespace
}  // namespace rulecov
