#include "core/score/cpu_backend.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/score/answers.h"
#include "core/score/simd.h"
#include "core/score/workspace_pool.h"

namespace rulecov {
namespace {

constexpr std::string_view kCpu = "cpu";

// Hard patterns wait for a later round with more work each, so they cannot hold up easy ones.
constexpr double kFirstRoundWork = 4e6;
constexpr double kFirstRoundWorkPerLane = 500;
constexpr double kRoundGrowth = 8;

// From this many rows on, single steps are long enough to share out, and one cache serves all
// threads. Below it, each thread takes patterns of its own.
constexpr uint64_t kRowsForSharedSteps = 1 << 20;
// Neighbouring patterns share the most, so a thread takes several at a time.
constexpr size_t kMaxPatternsPerClaim = 64;
constexpr absl::Duration kTimeBeforeThreads = absl::Microseconds(500);
constexpr size_t kBitsetBytesPerChunk = 1 << 20;

class CpuJob final : public ScoreJob {
 public:
  CpuJob(std::shared_ptr<const CheckedBatch> batch, const ScoreOptions& options, int threads,
         WorkspacePool& pool)
      : batch_(std::move(batch)),
        control_(threads, options),
        pool_(pool),
        options_(options),
        budget_(options.work_budget != 0 ? options.work_budget
                                         : DefaultWorkBudget(batch_->dataset())),
        pending_(options.patterns) {
    if (!pending_.empty()) return;
    pending_.resize(batch_->size());
    std::iota(pending_.begin(), pending_.end(), 0);
  }

  bool done() const override {
    return next_ >= pending_.size() && left_over_.empty() && deferred_.empty();
  }

  absl::StatusOr<ResultChunk> Next(absl::Duration slice) override {
    ResultChunk chunk{.backend = kCpu};
    const absl::Time start = absl::Now();
    bitset_bytes_ = 0;
    // One thread starts alone: most batches end before others could wake and warm their caches.
    const bool can_spread =
        control_.threads() > 1 && batch_->dataset().fact_count() < kRowsForSharedSteps;
    if (!spread_)
      RunTurns(1, start + std::min(slice, can_spread ? kTimeBeforeThreads : slice), chunk);
    spread_ = can_spread;
    if (spread_ && !done()) RunTurns(control_.threads(), start + slice, chunk);
    control_.FreeScratch();

    if (control_.cancelled()) return absl::CancelledError("the request was cancelled");
    if (control_.expired()) {
      pending_.erase(pending_.begin(), pending_.begin() + std::min(next_.load(), pending_.size()));
      for (std::vector<uint32_t>* list : {&pending_, &left_over_, &deferred_}) {
        chunk.unfinished.insert(chunk.unfinished.end(), list->begin(), list->end());
        list->clear();
      }
    }
    return chunk;
  }

 private:
  // What one thread did in one slice.
  struct Turn {
    ResultChunk chunk{.backend = kCpu};
    std::vector<uint32_t> left_over;  // Claimed, but not tried to the end.
    std::vector<uint32_t> deferred;
  };

  void RunTurns(uint32_t threads, absl::Time end, ResultChunk& chunk) {
    if (next_ >= pending_.size()) {
      if (left_over_.empty()) round_scale_ *= kRoundGrowth;
      pending_ = std::exchange(left_over_.empty() ? deferred_ : left_over_, {});
      next_ = 0;
    }
    const size_t remaining = pending_.size() - next_;
    claim_ = std::clamp<size_t>(remaining / (4 * threads), 1, kMaxPatternsPerClaim);
    std::vector<Turn> turns(std::min<size_t>(threads, remaining));
    control_.ForEach(turns.size(), [&](uint32_t thread) { RunTurn(end, turns[thread]); });
    for (Turn& turn : turns) {
      chunk.Append(std::move(turn.chunk));
      left_over_.insert(left_over_.end(), turn.left_over.begin(), turn.left_over.end());
      deferred_.insert(deferred_.end(), turn.deferred.begin(), turn.deferred.end());
    }
  }

  void RunTurn(absl::Time end, Turn& turn) {
    if (next_ >= pending_.size() || bitset_bytes_ >= kBitsetBytesPerChunk) return;
    WorkspacePool::Lease lease(pool_, batch_->shared_dataset(), control_);
    PlanLimits limits{.strategy = options_.strategy,
                      .table_bytes = lease.room(),
                      .want_bitsets = options_.want_bitsets};
    // The clock is read only after a pattern that made something, and once a claim.
    const bool is_plain = !options_.want_bitsets && !batch_->is_for_measures();
    uint64_t steps_seen = lease->executor.step_count();
    const auto is_over = [&] {
      return bitset_bytes_ >= kBitsetBytesPerChunk || control_.ShouldStop() || absl::Now() >= end;
    };
    bool over = control_.ShouldStop();
    while (!over) {
      const size_t first = next_.fetch_add(claim_);
      if (first >= pending_.size()) return;
      for (const uint32_t pattern :
           std::span(pending_).subspan(first, std::min(claim_, pending_.size() - first))) {
        if (over) {
          turn.left_over.push_back(pattern);
          continue;
        }
        Score(pattern, limits, lease->planner, turn);
        if (is_plain && lease->executor.step_count() == steps_seen) continue;
        over = is_over();
        lease.KeepToBudget();
        steps_seen = lease->executor.step_count();
      }
      lease.KeepToBudget();
      over = over || is_over();
    }
  }

  void Score(uint32_t pattern, PlanLimits& limits, Planner& planner, Turn& turn) {
    const uint32_t lanes =
        batch_->is_for_measures() ? batch_->head(pattern).rows() : batch_->examples(pattern).size();
    const double round_work = (kFirstRoundWork + kFirstRoundWorkPerLane * lanes) * round_scale_;
    limits.will_retry = 2 * round_work < budget_;
    limits.work = limits.will_retry ? round_work : budget_;
    const Attempt attempt{*batch_, pattern, limits, planner, control_};
    ResultChunk& chunk = turn.chunk;
    const bool answered =
        batch_->is_for_measures()    ? AnswerMeasures(attempt, options_.measure, chunk)
        : options_.questions.empty() ? AnswerCoverage(attempt, chunk)
                                     : AnswerQuestion(attempt, options_.questions[pattern], chunk);
    if (!answered) {
      (limits.will_retry ? turn.deferred : chunk.unfinished).push_back(pattern);
      return;
    }
    chunk.patterns.push_back(pattern);
    if (chunk.positive_bits.empty()) return;
    bitset_bytes_ += chunk.positive_bits.back().size() + chunk.negative_bits.back().size();
  }

  const std::shared_ptr<const CheckedBatch> batch_;
  RunControl control_;
  WorkspacePool& pool_;
  const ScoreOptions options_;
  const double budget_;

  // This round's patterns are `pending_` from `next_` on, then `left_over_`.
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
             .memory_budget_bytes = pool_.budget(),
             .memory_used_bytes = pool_.bytes(),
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
