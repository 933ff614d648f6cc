#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <thread>

#include "core/base/turnstile.h"
#include "server/control/catalog.h"
#include "server/control/host.h"
#include "server/control/reasons.h"
#include "server/control/scheduler.h"

namespace rulecov {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using testing::ElementsAre;

class CatalogTest : public testing::Test {
 protected:
  // Each dataset takes 30 of the 100 bytes.
  absl::StatusOr<Catalog::Lease> Add(const std::string& name) {
    Reservation memory(budget_, MemoryUse::kUploads);
    if (absl::Status status = memory.Grow(30); !status.ok()) return status;
    DataSource source;
    source.relations[{name, 0}];
    return catalog_.Insert(Dataset::Build(std::move(source)).value(), std::move(memory));
  }

  std::mutex mutex_;
  std::vector<std::string> freed_;
  MemoryBudget budget_{100, [this] { return catalog_.EvictOne(); }};
  Catalog catalog_{[this](const Dataset& dataset) {
    const std::lock_guard lock(mutex_);
    freed_.push_back(dataset.relations().begin()->first.name);
  }};
};

TEST_F(CatalogTest, EvictsTheLeastRecentlyUsedThatHasNoLease) {
  const Catalog::Lease in_use = Add("a").value();
  const std::string b = Add("b").value()->dataset->id();
  ASSERT_TRUE(Add("c").ok());
  ASSERT_NE(catalog_.Find(b), nullptr);
  ASSERT_TRUE(Add("d").ok());
  EXPECT_THAT(freed_, ElementsAre("c"));
  EXPECT_EQ(budget_.reserved(MemoryUse::kDatasets), 90);
}

TEST_F(CatalogTest, SaysWhetherWaitingCanHelp) {
  const std::array leases{Add("a").value(), Add("b").value(), Add("c").value()};
  EXPECT_TRUE(HasReason(Add("d").status(), reason::kMemoryExhausted));
  Reservation memory(budget_, MemoryUse::kRequests);
  EXPECT_TRUE(HasReason(memory.Grow(SIZE_MAX), reason::kLargerThanMemory));
  MemoryAccount call{budget_};
  Reservation first(call, MemoryUse::kRequests);
  ASSERT_TRUE(first.Grow(10).ok());
  EXPECT_TRUE(HasReason(Reservation(call, MemoryUse::kReplies).Grow(90), reason::kMemoryExhausted));
  EXPECT_TRUE(
      HasReason(Reservation(call, MemoryUse::kReplies).Grow(91), reason::kLargerThanMemory));
  EXPECT_EQ(budget_.reserved(), 100);
}

TEST_F(CatalogTest, TheSameContentIsHeldOnce) {
  EXPECT_EQ(Add("a").value(), Add("a").value());
  EXPECT_EQ(budget_.reserved(), 30);
}

TEST_F(CatalogTest, StaysWithinItsBudgetUnderConcurrentUse) {
  std::vector<std::jthread> threads(4);
  for (size_t seed = 0; seed < threads.size(); ++seed) {
    threads[seed] = std::jthread([&, seed] {
      std::mt19937 random(seed);
      for (int i = 0; i < 300; ++i) {
        const auto lease = Add(std::to_string(random() % 6));
        EXPECT_LE(budget_.reserved(), 100);
        if (lease.ok() && random() % 3 == 0) catalog_.Delete((*lease)->dataset->id());
      }
    });
  }
  threads.clear();
  EXPECT_EQ(budget_.reserved(), 30 * catalog_.stats().datasets);
}

// Holds a turn until it is destroyed.
class Turn {
 public:
  Turn(Scheduler& scheduler, Scheduler::Account& account)
      : scheduler_(scheduler), account_(account) {
    scheduler_.BeginTurn(account_, false);
  }
  ~Turn() { scheduler_.EndTurn(account_); }

 private:
  Scheduler& scheduler_;
  Scheduler::Account& account_;
};

void AwaitWaiting(const Scheduler& scheduler, size_t count) {
  while (scheduler.waiting() < count) std::this_thread::sleep_for(milliseconds(1));
}

TEST(SchedulerTest, ANewCallGoesAheadOfThoseThatHaveHadTheirShare) {
  Scheduler scheduler(1, hours(1));
  std::vector<int> order;
  std::vector<std::jthread> calls;
  {
    Scheduler::Account first;
    const Turn held(scheduler, first);
    for (const int had : {2, 3, 0}) {
      calls.emplace_back([&, had] {
        Scheduler::Account account{.next_start = hours(had)};
        const Turn turn(scheduler, account);
        order.push_back(had);
      });
      AwaitWaiting(scheduler, calls.size());
    }
  }
  calls.clear();
  EXPECT_THAT(order, ElementsAre(0, 2, 3));
}

TEST(SchedulerTest, AStreamOfNewCallsDoesNotStarveAnOldOne) {
  Scheduler scheduler(1, hours(1));
  const auto work = [&](Scheduler::Account& account) {
    const Turn turn(scheduler, account);
    std::this_thread::sleep_for(milliseconds(1));
  };
  std::vector<std::jthread> newcomers(4);
  for (std::jthread& thread : newcomers) {
    thread = std::jthread([&](const std::stop_token& stop) {
      for (Scheduler::Account fresh; !stop.stop_requested(); fresh = {}) {
        work(fresh);
      }
    });
  }
  AwaitWaiting(scheduler, 3);
  Scheduler::Account old;
  for (int turn = 0; turn < 20; ++turn) work(old);
  EXPECT_GE(old.worked, milliseconds(20));
}

TEST(SchedulerTest, TurnsThatOverrunHoldUpNobody) {
  Scheduler scheduler(1, milliseconds(5));
  std::array<Scheduler::Account, 3> accounts;
  const Turn first(scheduler, accounts[0]);
  const Turn second(scheduler, accounts[1]);
  const Turn third(scheduler, accounts[2]);
  EXPECT_GE(accounts[2].turn_began - accounts[0].turn_began, milliseconds(10));
}

TEST(SchedulerTest, ADeadlineOrACancelEndsTheWaitAnywhereInTheQueue) {
  Scheduler scheduler(1, hours(1));
  Scheduler::Account holder;
  const Turn held(scheduler, holder);
  std::atomic<bool> cancelled = false;
  const std::jthread ahead([&] {
    Scheduler::Account account;
    scheduler.BeginTurn(account, cancelled);
    scheduler.EndTurn(account);
  });
  AwaitWaiting(scheduler, 1);

  Scheduler::Account limited;
  const auto deadline = Scheduler::Clock::now() + milliseconds(10);
  scheduler.BeginTurn(limited, false, deadline);
  scheduler.EndTurn(limited);
  EXPECT_GE(limited.turn_began, deadline);
  EXPECT_EQ(scheduler.waiting(), 1);
  cancelled = true;
  scheduler.WakeCancelled();
}

TEST(TurnstileTest, LetsOneThroughAtATimeAndOthersGiveUp) {
  Turnstile turnstile;
  int passed = 0;
  const auto never = [] { return false; };
  std::vector<std::jthread> threads;
  const auto start_others = [&] {
    for (int i = 0; i < 4; ++i)
      threads.emplace_back([&] { turnstile.Pass([&] { ++passed; }, never); });
    std::jthread([&] { turnstile.Pass([] { ADD_FAILURE(); }, [] { return true; }); }).join();
    EXPECT_EQ(passed, 0);
  };
  turnstile.Pass(start_others, never);
  threads.clear();
  EXPECT_EQ(passed, 4);
}

TEST(HostLimitsTest, TakesTheTightestCgroupOfEitherVersion) {
  const std::filesystem::path root = testing::TempDir() + "host" + std::to_string(getpid());
  using Files = std::vector<std::pair<std::string, std::string>>;
  const auto limits_with = [&](const Files& files) {
    for (const auto& [path, text] : files) {
      std::filesystem::create_directories((root / path).parent_path());
      std::ofstream(root / path) << text;
    }
    const HostLimits limits = ReadHostLimits(root);
    std::filesystem::remove_all(root);
    return std::pair(limits.cores, limits.memory_bytes);
  };
  EXPECT_EQ(limits_with({{"proc/self/cgroup", "0::/pod/box\n"},
                         {"sys/fs/cgroup/pod/memory.max", "5000\n"},
                         {"sys/fs/cgroup/pod/box/memory.max", "max\n"},
                         {"sys/fs/cgroup/pod/box/cpu.max", "50000 100000\n"}}),
            std::pair(1, size_t{5000}));
  EXPECT_EQ(limits_with({{"proc/self/cgroup", "4:memory:/hidden\n2:cpu,cpuacct:/\n"},
                         {"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"},
                         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
                         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            std::pair(1, size_t{7000}));
  EXPECT_EQ(limits_with({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000"}}),
            limits_with({}));
}

}  // namespace
}  // namespace rulecov
