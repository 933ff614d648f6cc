#include "absl/time/clock.h"
#include "tests/service/fixture.h"

namespace rulecov {
namespace {

Client ConnectTo(const std::string& addresses) {
  return Client::Connect(ChannelOptions{addresses}, {.retry_for = absl::ZeroDuration()}).value();
}

TEST(DeleteTest, EachAddressIsAskedAndOneCopyIsEnough) {
  const TestServer lacking;
  const TestServer holding;
  const std::string id = holding.Connect().Upload(SmallData()).value().id;
  const Client client = ConnectTo(lacking.address() + "," + holding.address());
  EXPECT_OK(client.DeleteDataset(id));
  EXPECT_EQ(ReasonOf(client.DeleteDataset(id)), "UNKNOWN_DATASET");
}

TEST(DeleteTest, AnAddressThatIsAwayIsReportedAfterTheOthersAreAsked) {
  const TestServer holding;
  const std::string vacated = TestServer().address();
  const std::string id = holding.Connect().Upload(SmallData()).value().id;
  EXPECT_TRUE(absl::IsUnavailable(ConnectTo(vacated + "," + holding.address()).DeleteDataset(id)));
  EXPECT_THAT(holding.Connect().ListDatasets().value(), testing::IsEmpty());
}

TEST(CancellationTest, TheWaitForAServerEndsWithTheDeadlineOrAStop) {
  std::optional<TestServer> server(std::in_place);
  const Client client = server->Connect(absl::Hours(1));
  server.reset();
  const Cancellation soon{.deadline = absl::Now() + absl::Milliseconds(50)};
  EXPECT_TRUE(absl::IsDeadlineExceeded(client.Upload(SmallData(), nullptr, soon).status()));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(client.GetServerInfo({.stop = stop.get_token()}).status()));
}

}  // namespace
}  // namespace rulecov
