#include "cuda/launch.h"

#include <gmock/gmock.h>

#include "tests/gpu/doubles/fake_gpu.h"
#include "tests/gpu/doubles/warp_shim.h"

namespace rulecov::gpu {
namespace {

static_assert(!std::is_copy_constructible_v<Launch> && std::is_move_constructible_v<Launch>);
static_assert(!std::is_default_constructible_v<Launch>);

// Launches the counting kernel on one rule whose positives are the bits of one word.
class LaunchTest : public ::testing::Test {
 protected:
  static constexpr Word kBits = 0xF0000000'00000007;

  void SetUp() override {
    channel_ = channels_->Lease();
    const uint32_t word = channel_->Stage(std::as_bytes(std::span(&kBits, 1))).value();
    Tally tally{.conjunction = {.word_count = 1, .operand_count = 1}, .positive = true};
    tally.conjunction.operands[0] = reinterpret_cast<const Word*>(channel_->device() + word);
    tasks_ = {{1, channel_->Stage(std::as_bytes(std::span(&tally, 1))).value()}};
  }

  template <typename CountRecord>
  void CallCount(const Records& tasks, Output<CountRecord> counts) {
    const std::byte* const staged = channel_->device();
    spec_.Call(gpu_->kernels().count, 1, tasks, staged, counts, words_);
  }

  absl::StatusOr<Launch> Queue() { return Launch::Queue(std::move(channel_), std::move(spec_)); }

  FakeControls controls_;
  std::unique_ptr<Gpu> gpu_ = MakeFakeGpu(controls_);
  std::unique_ptr<ChannelPair> channels_ = ChannelPair::Make(*gpu_, 4096).value();
  ChannelLease channel_;
  std::vector<Task> tasks_;
  LaunchSpec spec_;
  Output<Counts> counts_ = spec_.AddOutput<Counts>(1);
  Output<WordHalves> words_ = spec_.AddOutput<WordHalves>(1);
};

TEST_F(LaunchTest, ReturnsOnceQueuedAndGathersRecordsAfterDraining) {
  CallCount(Records(tasks_), counts_);
  Launch launch = Queue().value();
  EXPECT_THAT(controls_.kernels_run, ::testing::IsEmpty());
  const Gathered gathered = launch.Gather().value();
  EXPECT_EQ(gathered[counts_][0].positives, 7);
  EXPECT_EQ(gathered[counts_][0].negatives, 0);
  EXPECT_EQ(std::bit_cast<Word>(gathered[words_][0]), kBits);
}

TEST_F(LaunchTest, ScattersWhatTheRecordsHoldWhenItIsQueued) {
  tasks_[0].end_tile = 0;
  CallCount(Records(tasks_), counts_);
  tasks_[0].end_tile = 1;
  Launch launch = Queue().value();
  tasks_[0].end_tile = 0;
  EXPECT_EQ(launch.Gather().value()[counts_][0].positives, 7);
}

TEST_F(LaunchTest, RefusesASecondGather) {
  CallCount(Records(tasks_), counts_);
  Launch launch = Queue().value();
  ASSERT_TRUE(launch.Gather().ok());
  EXPECT_TRUE(HasReason(launch.Gather().status(), reason::kAlreadyGathered));
}

TEST_F(LaunchTest, OwnsItsChannelAndDrainsWhenDropped) {
  CallCount(Records(tasks_), counts_);
  const ChannelLease other = channels_->Lease();
  {
    const Launch launch = Queue().value();
    EXPECT_GT(controls_.queued, 0);
    EXPECT_EQ(channels_->Lease(), nullptr);
  }
  EXPECT_EQ(controls_.queued, 0);
  EXPECT_NE(channels_->Lease(), nullptr);
}

TEST_F(LaunchTest, RefusesInputOfAnotherLayoutBeforeAnyTransfer) {
  const std::vector<Verdict> verdicts(2);
  CallCount(Records(verdicts), counts_);
  const absl::Status status = Queue().status();
  EXPECT_TRUE(HasReason(status, reason::kRecordLayoutMismatch));
  EXPECT_EQ(status.message(),
            "parameter tasks takes {end_tile:u32@0, offset:u32@4} in 8 bytes but was given "
            "{failed:u32@0} in 4 bytes");
  EXPECT_EQ(controls_.uploaded_bytes, 0);
}

TEST_F(LaunchTest, RefusesOutputOfAnotherLayoutOfTheSameSize) {
  CallCount(Records(tasks_), words_);
  const absl::Status status = Queue().status();
  EXPECT_TRUE(HasReason(status, reason::kRecordLayoutMismatch));
  EXPECT_THAT(std::string(status.message()), ::testing::StartsWith("parameter counts takes"));
}

TEST_F(LaunchTest, RefusesRecordsThatOutgrowTheChannel) {
  CallCount(Records(tasks_), spec_.AddOutput<Counts>(4096));
  EXPECT_TRUE(HasReason(Queue().status(), reason::kLaunchTooLarge));
  EXPECT_EQ(controls_.uploaded_bytes, 0);
}

TEST_F(LaunchTest, GatherReportsAFaultOfQueuedWork) {
  CallCount(Records(tasks_), counts_);
  Launch launch = Queue().value();
  controls_.break_at_call = controls_.calls;
  EXPECT_TRUE(absl::IsInternal(launch.Gather().status()));
}

// A launch copies one address for each listed leaf into a struct that has one for each field.
template <typename Record>
void ExpectLeavesFollowFields() {
  const std::vector<Leaf>& leaves = LayoutOf<Record>().leaves();
  ASSERT_EQ(leaves.size() * sizeof(uint32_t), sizeof(Record));
  for (size_t i = 0; i < leaves.size(); ++i) EXPECT_EQ(leaves[i].offset, i * sizeof(uint32_t));
}

TEST(RecordsTest, ListEveryFieldInOrder) {
  ExpectLeavesFollowFields<Task>();
  ExpectLeavesFollowFields<Counts>();
  ExpectLeavesFollowFields<WordHalves>();
  ExpectLeavesFollowFields<Verdict>();
}

// The other tests lean on what the doubles catch.
using DoublesDeathTest = LaunchTest;

TEST_F(DoublesDeathTest, ShowNothingBeforeTheDrain) {
  std::byte byte{1};
  ASSERT_TRUE(channel_->stream().Zero({channel_->device(), 1}).ok());
  ASSERT_TRUE(channel_->stream().Download(channel_->device(), {&byte, 1}).ok());
  EXPECT_EQ(byte, std::byte{1});
  ASSERT_TRUE(channel_->stream().Drain().ok());
  EXPECT_EQ(byte, std::byte{0});
}

TEST_F(DoublesDeathTest, CatchTheHostTouchingDeviceMemory) {
  EXPECT_DEATH(*static_cast<volatile std::byte*>(channel_->device()) = std::byte{1}, "");
}

TEST_F(DoublesDeathTest, CatchAHostAddressInAStep) {
  const Tally tally{.conjunction = {.word_count = 1, .operand_count = 1, .operands = {&kBits}}};
  tasks_[0].offset = channel_->Stage(std::as_bytes(std::span(&tally, 1))).value();
  CallCount(Records(tasks_), counts_);
  EXPECT_DEATH(Queue().value().Gather().IgnoreError(), "host address");
}

TEST_F(DoublesDeathTest, CatchADivergentCollective) {
  const auto kernel = [] {
    if (shim::CurrentPosition().thread.x != 5) shim::Exchange(0);
  };
  EXPECT_DEATH(shim::RunGrid(1, 1, kernel), "only some threads");
}

}  // namespace
}  // namespace rulecov::gpu
