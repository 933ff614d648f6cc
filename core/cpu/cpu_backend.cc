#include "core/cpu/cpu_backend.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/cpu/answers.h"
#include "core/cpu/simd.h"
#include "core/cpu/workspace_pool.h"

namespace rulecov {
namespace {

constexpr std::string_view kCpu = "cpu";

// Hard rules wait for a later round with more work each, so they cannot hold up easy ones. The
// first is about a time slice, plus a modest walk for each lane. With this growth, the rounds that
// a rule fails cost a seventh of its last.
constexpr double kFirstRoundWork = 4e6;
constexpr double kFirstRoundWorkPerLane = 500;
constexpr double kRoundGrowth = 8;

// From this many rows on, single steps are long enough to share out, and one cache serves all
// threads. Below it, each thread takes rules of its own.
constexpr uint64_t kRowsForSharedSteps = 1 << 20;
// Neighbouring rules share the most, so a thread takes several at a time.
constexpr size_t kMaxRulesPerClaim = 64;
constexpr absl::Duration kTimeBeforeThreads = absl::Microseconds(500);

// After a shortage of memory, a job uses fewer threads for this long.
constexpr absl::Duration kTimeOnFewerThreads = absl::Seconds(1);
// A job that has waited for memory keeps it for this long, which pays for filling its cache again.
constexpr absl::Duration kTimeAfterWaiting = absl::Milliseconds(250);

// About how many walks a rule would take without any bitmap.
uint64_t LanesOf(const CheckedBatch& batch, uint32_t rule) {
  switch (batch.purpose()) {
    case CheckedBatch::Purpose::kCoverage:
      return batch.examples(rule).size();
    case CheckedBatch::Purpose::kMeasures:
      return batch.head(rule).rows();
    case CheckedBatch::Purpose::kListing:
      return batch.dataset().fact_count();
  }
  std::unreachable();
}

class CpuJob final : public ScoreJob {
 public:
  CpuJob(std::shared_ptr<const CheckedBatch> batch, const ScoreOptions& options, int threads,
         WorkspacePool& pool)
      : batch_(std::move(batch)),
        all_threads_(threads),
        control_(threads, options),
        pool_(pool),
        options_(options),
        budget_(options.work_budget != 0 ? options.work_budget
                                         : DefaultWorkBudget(batch_->dataset())),
        pending_(options.rules) {
    if (!pending_.empty()) return;
    pending_.resize(batch_->size());
    std::ranges::iota(pending_, 0);
  }

  bool done() const override {
    return next_ >= pending_.size() && left_over_.empty() && deferred_.empty();
  }

  absl::StatusOr<ResultChunk> Next(absl::Duration slice) override {
    ResultChunk chunk{.backend = kCpu};
    const absl::Time start = absl::Now();
    bitset_bytes_ = 0;
    control_.set_slice_end(start + slice);
    if (start >= all_threads_from_) control_.set_threads(all_threads_);
    // One thread starts alone: most batches end before others could wake and warm their caches.
    const bool can_spread =
        control_.threads() > 1 && batch_->dataset().fact_count() < kRowsForSharedSteps;
    if (!spread_ || !can_spread) {
      RULECOV_RETURN_IF_ERROR(
          RunShares(1, start + std::min(slice, can_spread ? kTimeBeforeThreads : slice), chunk));
    }
    spread_ = can_spread;
    if (spread_ && !done()) {
      RULECOV_RETURN_IF_ERROR(RunShares(control_.threads(), start + slice, chunk));
    }

    if (control_.cancelled()) return absl::CancelledError("the request was cancelled");
    if (control_.expired()) {
      pending_.erase(pending_.begin(), pending_.begin() + std::min(next_.load(), pending_.size()));
      for (std::vector<uint32_t>* list : {&pending_, &left_over_, &deferred_}) {
        chunk.unfinished.append_range(*list);
        list->clear();
      }
    }
    return chunk;
  }

 private:
  using Lease = WorkspacePool::Lease;

  // What a try at a rule came to.
  enum class Effort : uint8_t { kOnlyCounted, kMadeBitmaps, kRanShort };

  // What one thread did in one slice.
  struct Share {
    ResultChunk chunk{.backend = kCpu};
    std::vector<uint32_t> left_over;  // Claimed, but not tried to the end.
    std::vector<uint32_t> deferred;
    bool ran_short = false;  // Of memory, for the first of `left_over`.
  };

  absl::Status RunShares(uint32_t threads, absl::Time end, ResultChunk& chunk) {
    if (next_ >= pending_.size()) {
      if (left_over_.empty()) round_scale_ *= kRoundGrowth;
      pending_ = std::exchange(left_over_.empty() ? deferred_ : left_over_, {});
      next_ = 0;
    }
    const size_t remaining = pending_.size() - next_;
    claim_ = std::clamp<size_t>(remaining / (4 * threads), 1, kMaxRulesPerClaim);
    std::vector<Share> shares(std::min<size_t>(threads, remaining));
    absl::Status status;
    control_.ForEach(shares.size(), [&](uint32_t thread) {
      if (next_ >= pending_.size() || bitset_bytes_ >= kBitsetBytesPerChunk) return;
      Lease lease(pool_, batch_->shared_dataset(), control_, *options_.memory);
      Share& share = shares[thread];
      ScoreUntil(end, lease, share);
      if (share.ran_short && shares.size() == 1) status = OvercomeShortage(lease, share);
    });
    if (shares.size() > 1 && std::ranges::any_of(shares, &Share::ran_short)) {
      UseFewerThreads(static_cast<int>(shares.size() / 2));
    }
    for (Share& share : shares) {
      chunk.Append(std::move(share.chunk));
      left_over_.append_range(share.left_over);
      deferred_.append_range(share.deferred);
    }
    return status;
  }

  void ScoreUntil(absl::Time end, Lease& lease, Share& share) {
    PlanLimits limits{
        .strategy = options_.strategy, .bitmap_bytes = lease.room(), .want_bitsets = want_bitsets_};
    // The clock is read only after a rule that made something, and once a claim.
    const bool is_plain = !want_bitsets_ && batch_->purpose() == CheckedBatch::Purpose::kCoverage;
    const auto is_over = [&] {
      return bitset_bytes_ >= kBitsetBytesPerChunk || absl::Now() >= end || control_.ShouldStop();
    };
    for (bool over = control_.stopped(); !over; over = over || is_over()) {
      const size_t first = next_.fetch_add(claim_);
      if (first >= pending_.size()) return;
      for (const uint32_t rule :
           std::span(pending_).subspan(first, std::min(claim_, pending_.size() - first))) {
        if (over) {
          share.left_over.push_back(rule);
        } else if (const Effort effort = Score(rule, limits, lease, share);
                   effort == Effort::kRanShort) {
          share.left_over.push_back(rule);
          over = share.ran_short = true;
        } else if (effort == Effort::kMadeBitmaps || !is_plain) {
          over = is_over();
        }
      }
    }
  }

  // Tries the rule that ran short again and again, each time after waiting for all that it
  // lacked. If no waiting can provide that, it tries on one thread, and then without bitmaps.
  absl::Status OvercomeShortage(Lease& lease, Share& share) {
    const uint32_t rule = share.left_over.front();
    PlanLimits limits{
        .strategy = options_.strategy, .bitmap_bytes = lease.room(), .want_bitsets = want_bitsets_};
    for (size_t wanted = lease.wanted(); true;) {
      absl::Status waited = lease.WaitInLine(wanted);
      if (control_.stopped()) return absl::OkStatus();
      if (waited.ok()) {
        if (Score(rule, limits, lease, share) != Effort::kRanShort) break;
        wanted = lease.wanted();
        continue;
      }
      if (!HasReason(waited, reason::kLargerThanMemory)) return waited;
      wanted = 0;
      if (control_.threads() > 1) {
        UseFewerThreads(1);
      } else if (limits.strategy != Strategy::kWalk) {
        limits.strategy = Strategy::kWalk;
        limits.bitmap_bytes = 0;
      } else {
        return WithPlace(waited, {rule});
      }
    }
    share.left_over.erase(share.left_over.begin());
    ScoreUntil(absl::Now() + kTimeAfterWaiting, lease, share);
    return absl::OkStatus();
  }

  void UseFewerThreads(int threads) {
    control_.set_threads(threads);
    all_threads_from_ = absl::Now() + kTimeOnFewerThreads;
  }

  // Unless it runs short, the rule is answered, deferred or marked unfinished.
  Effort Score(uint32_t rule, PlanLimits& limits, Lease& lease, Share& share) {
    const double round_work =
        (kFirstRoundWork + kFirstRoundWorkPerLane * LanesOf(*batch_, rule)) * round_scale_;
    limits.will_retry = 2 * round_work < budget_;
    limits.work = limits.will_retry ? round_work : budget_;
    ResultChunk& chunk = share.chunk;
    bool answered = false;
    bool made_bitmaps = false;
    const bool had_memory = lease.Try([&](Workspace& workspace) {
      const uint64_t steps_before = workspace.executor.step_count();
      const Attempt attempt{*batch_,         rule, limits, workspace.planner, workspace.executor,
                            *options_.memory};
      const auto answer = [&](const auto& mode) { return Answer(attempt, mode, chunk); };
      answered = std::visit(answer, options_.mode) != Outcome::kGaveUp;
      made_bitmaps = workspace.executor.step_count() != steps_before;
    });
    if (!had_memory) return Effort::kRanShort;
    (answered            ? chunk.rules
     : limits.will_retry ? share.deferred
                         : chunk.unfinished)
        .push_back(rule);
    if (answered && want_bitsets_) {
      bitset_bytes_ += chunk.positive_bits.back().size() + chunk.negative_bits.back().size();
    }
    return made_bitmaps ? Effort::kMadeBitmaps : Effort::kOnlyCounted;
  }

  const std::shared_ptr<const CheckedBatch> batch_;
  const int all_threads_;
  absl::Time all_threads_from_;
  RunControl control_;
  WorkspacePool& pool_;
  const ScoreOptions options_;
  const bool want_bitsets_ = options_.wants_bitsets();
  const double budget_;

  // This round's rules are `pending_` from `next_` on, then `left_over_`.
  std::vector<uint32_t> pending_;
  std::atomic<size_t> next_ = 0;
  std::vector<uint32_t> left_over_;
  std::vector<uint32_t> deferred_;
  double round_scale_ = 1;
  bool spread_ = false;
  size_t claim_ = 1;
  std::atomic<size_t> bitset_bytes_ = 0;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const CpuOptions& options)
      : threads_(std::max(options.threads, 1)),
        name_(absl::StrCat(threads_, threads_ == 1 ? " thread, " : " threads, ",
                           simd::InstructionSet())),
        pool_(options.cache_bytes) {}

  std::unique_ptr<ScoreJob> Start(std::shared_ptr<const CheckedBatch> batch,
                                  const ScoreOptions& options) override {
    return std::make_unique<CpuJob>(std::move(batch), options, threads_, pool_);
  }

  void Forget(const Dataset& dataset) override { pool_.Forget(dataset); }

  std::vector<DeviceState> Devices() const override {
    return {{.backend = std::string(kCpu),
             .name = name_,
             .memory_budget_bytes = pool_.cache().limit(),
             .memory_used_bytes = pool_.cache().reserved(),
             .cache_hits = pool_.hits(),
             .cache_misses = pool_.misses()}};
  }

 private:
  const int threads_;
  const std::string name_;
  WorkspacePool pool_;
};

}  // namespace

std::unique_ptr<Backend> MakeCpuBackend(const CpuOptions& options) {
  return std::make_unique<CpuBackend>(options);
}

}  // namespace rulecov
