// Watches every allocation, to find those that were not reserved first.

#include <gtest/gtest.h>
#include <malloc.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <random>

#include "core/cpu/cpu_backend.h"
#include "tests/engine/support/task.h"

namespace {

std::atomic<int64_t> live_bytes = 0;
std::atomic<const rulecov::MemoryBudget*> watched_budget = nullptr;
std::atomic<int64_t> most_unreserved = 0;

void* Counted(void* block) {
  const int64_t live = live_bytes += static_cast<int64_t>(malloc_usable_size(block));
  if (const rulecov::MemoryBudget* budget = watched_budget) {
    const int64_t unreserved = live - static_cast<int64_t>(budget->reserved());
    if (unreserved > most_unreserved) most_unreserved = unreserved;
  }
  return block;
}

void Free(void* block) {
  live_bytes -= static_cast<int64_t>(malloc_usable_size(block));
  std::free(block);
}

}  // namespace

void* operator new(size_t size) { return Counted(std::malloc(size)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return Counted(memalign(static_cast<size_t>(alignment), size));
}
void operator delete(void* block) noexcept { Free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { Free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { Free(block); }
void operator delete(void* block, size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  Free(block);
}

namespace rulecov::testing {
namespace {

// For results, lists that bounds keep short, and malloc's rounding.
constexpr int64_t kToleratedBytes = 192 << 10;
constexpr uint32_t kValues = 150'000;

// The most that `work` ever held beyond what `budget` had reserved.
template <typename Work>
int64_t MostUnreserved(const MemoryBudget& budget, Work work) {
  const int64_t before = live_bytes;
  most_unreserved = before;
  watched_budget = &budget;
  work();
  watched_budget = nullptr;
  return most_unreserved - before;
}

Rows RandomRows(uint32_t arity, uint32_t count, std::mt19937& random) {
  Rows rows{std::vector(arity, std::vector<ValueId>(count)), count};
  for (std::vector<ValueId>& column : rows.columns) {
    for (ValueId& id : column) id = random() % kValues;
  }
  return rows;
}

DataSource LargeSource() {
  DataSource source;
  for (int64_t value = 0; value < kValues; ++value) source.values.Intern(value);
  std::mt19937 random(1);
  source.relations[{"e", 2}] = RandomRows(2, 400'000, random);
  source.relations[{"t", 3}] = RandomRows(3, 200'000, random);
  source.relations[{"w", 5}] = RandomRows(5, 200'000, random);
  source.examples[{"f", 3}] = {RandomRows(3, 100'000, random), RandomRows(3, 100'000, random)};
  return source;
}

void ExpectAllReserved(const std::string& rules, const Mode& mode) {
  const auto dataset = Dataset::Build(LargeSource()).value();
  for (const Pattern& rule : ParseTask("", "", rules).rules) {
    const FlatBatch flat = Flatten(std::array{rule}).value();
    const auto batch = std::holds_alternative<MeasureMode>(mode)
                           ? CheckedBatch::CheckForMeasures(flat, dataset).value()
                       : std::holds_alternative<ListMode>(mode)
                           ? CheckedBatch::CheckForListing(flat, dataset).value()
                           : CheckedBatch::Check(flat, dataset).value();
    for (const Strategy strategy : {Strategy::kAuto, Strategy::kWalk, Strategy::kSweep}) {
      // Without a cache, all work is reserved on the account.
      const auto backend = MakeCpuBackend({.threads = 2, .cache_bytes = 0});
      MemoryBudget budget(SIZE_MAX);
      MemoryAccount account{budget};
      const ScoreOptions options{.mode = mode, .memory = &account, .strategy = strategy};
      const auto score = [&] { EXPECT_EQ(ScoreAll(*backend, batch, options)->rules.size(), 1); };
      EXPECT_LE(MostUnreserved(budget, score), kToleratedBytes) << ToString(rule);
      EXPECT_EQ(budget.reserved(), 0);
    }
  }
}

TEST(Allocation, ScoringReservesFirst) {
  ExpectAllReserved(R"(
      f(X,Y,Z) :- e(X,A), e(A,B), e(B,Y), A \= B.
      f(X,Y,Z) :- e(X,A), e(A,X), t(A,B,Z), \+ e(B,Y).
      f(X,Y,Z) :- w(A,B,X,C,D), w(E,C,F,G,Y), \+ w(_,_,Z,_,B).
      f(X,Y,Z) :- t(X,A,B), t(X,B,C), t(X,C,Z).)",
                    CoverageMode{.want_bitsets = true});
}

TEST(Allocation, MeasuringReservesFirst) {
  ExpectAllReserved(R"(
      e(X,Y) :- e(X,A), e(A,B), e(B,Y).
      e(X,Y) :- t(X,A,B), w(A,C,D,E,Y).
      e(X,7) :- e(X,A), e(A,B).)",
                    MeasureMode{.object_identity = true});
}

TEST(Allocation, ListingReservesFirst) {
  ExpectAllReserved("l(X,Y) :- e(X,A), e(A,Y).  l(X,Y,Z) :- e(X,A), t(A,Y,B), e(B,Z).", ListMode());
}

TEST(Allocation, IndexingStaysWithinItsEstimate) {
  // Small relations over many values have the largest directories for their size.
  DataSource scattered = LargeSource();
  std::mt19937 random(2);
  for (int i = 0; i < 100; ++i)
    scattered.relations[{std::to_string(i), 2}] = RandomRows(2, 2'500, random);
  std::array sources{LargeSource(), std::move(scattered)};
  for (DataSource& source : sources) {
    MemoryBudget budget(SIZE_MAX);
    Reservation estimate(budget, MemoryUse::kUploads);
    ASSERT_TRUE(estimate.Grow(Dataset::BytesToBuild(source)).ok());
    const auto build = [&] {
      EXPECT_LE(Dataset::Build(std::move(source)).value()->bytes(), estimate.bytes());
    };
    EXPECT_LE(MostUnreserved(budget, build), 0);
  }
}

}  // namespace
}  // namespace rulecov::testing
