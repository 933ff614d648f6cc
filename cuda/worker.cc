#include "cuda/worker.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/require.h"
#include "core/base/status_macros.h"

namespace rulecov::gpu {

Worker::Worker(std::unique_ptr<Gpu> gpu, uint32_t ordinal, const GpuOptions& options)
    : gpu_(std::move(gpu)), options_(options), state_{.backend = "cuda", .ordinal = ordinal} {
  if (const absl::Status opened = Open(); !opened.ok()) TakeOutOfService(opened);
}

absl::Status Worker::Open() {
  RULECOV_ASSIGN_OR_RETURN(const GpuFacts facts, gpu_->Open());
  const size_t budget =
      options_.memory_bytes != 0 ? options_.memory_bytes : facts.free_bytes / 5 * 4;
  {
    const MutexLock lock(mutex_);
    state_.name = facts.name;
    state_.memory_budget_bytes = budget;
  }
  RULECOV_ASSIGN_OR_RETURN(channels_, ChannelPair::Make(*gpu_, options_.staging_bytes));
  const size_t queue_bytes = options_.deferred_lanes * sizeof(DeferredLane);
  RULECOV_ASSIGN_OR_RETURN(deferred_lanes_,
                           AllocateBuffer(*gpu_, MemoryKind::kDevice, 2 * queue_bytes));
  auto* const lanes = reinterpret_cast<DeferredLane*>(deferred_lanes_.get());
  const uint64_t launch_work = uint64_t{options_.work_per_warp} * facts.resident_warps;
  walking_ = {.queues = {lanes, lanes + options_.deferred_lanes},
              .queue_capacity = options_.deferred_lanes,
              .first_work = {launch_work, options_.first_work},
              .retry_work = {launch_work, options_.retry_work},
              .retry_blocks = facts.resident_warps / kWarpsPerBlock};
  residents_ = std::make_unique<ResidentCache>(*gpu_, budget, options_);
  return absl::OkStatus();
}

void Worker::Advance(Assignment& assignment, size_t most) {
  RULECOV_REQUIRE(in_service());
  CollectUntil(1, assignment);
  if (!in_service()) return;
  if (resident_ == nullptr) resident_ = residents_->Take(assignment.batch.shared_dataset());
  Chunk chunk(channels_->Lease());
  Reservation borrowed(*assignment.options.memory, MemoryUse::kWork);
  const absl::Status planned = PlanChunk(assignment, most, chunk, borrowed);
  const bool broken = !planned.ok() && !absl::IsResourceExhausted(planned);
  const absl::Status queued = broken ? planned : chunk.Queue(gpu_->kernels(), walking_);
  queued_.push_back(std::move(chunk));
  if (!queued.ok()) return Abandon(queued, assignment);
  // Starting afresh splits the batch where memory ran out. Bitmaps stop at half of the budget so
  // that they do not push out every other dataset.
  if (!planned.ok() || resident_->bitmap_bytes() > residents_->pool().budget() / 2 ||
      resident_->planner_bytes() > options_.planner_bytes) {
    CollectUntil(0, assignment);
    if (resident_ != nullptr) resident_->DropBitmaps();
  }
}

PlanLimits Worker::LimitsFor(const Assignment& assignment) const {
  // A queued rule cannot be cancelled, so one worth over a minute of a core is left to the CPU.
  constexpr uint64_t kMostWork = 64'000'000'000;
  // A bitmap's words are read in step by whole warps, while walks diverge and get little work.
  constexpr double kBitmapPreference = 8;
  constexpr size_t kMostBitmapBytes = size_t{1} << 30;
  const ScoreOptions& options = assignment.options;
  const uint64_t work = options.work_budget != 0 ? options.work_budget
                                                 : DefaultWorkBudget(assignment.batch.dataset());
  return {.strategy = options.strategy,
          .work = static_cast<double>(std::min(work, kMostWork)),
          .bitmap_preference = kBitmapPreference,
          .bitmap_bytes = std::min(residents_->pool().budget() / 8, kMostBitmapBytes),
          .want_bitsets = options.wants_bitsets()};
}

absl::Status Worker::PlanChunk(Assignment& assignment, size_t most, Chunk& chunk,
                               Reservation& borrowed) {
  const PlanLimits limits = LimitsFor(assignment);
  absl::Status status;
  for (size_t left = std::min<size_t>(most, options_.chunk_rules);
       left > 0 && status.ok() && assignment.wants_more() && !chunk.full(); --left) {
    const uint32_t rule = assignment.pending.front();
    const bool alone = resident_->bitmap_bytes() == 0;
    const absl::StatusOr<bool> planned =
        resident_->Plan(assignment.batch, rule, limits, chunk, borrowed);
    status = planned.status();
    if (planned.value_or(false)) {
      assignment.pending = assignment.pending.subspan(1);
      if (limits.want_bitsets)
        assignment.bitset_bytes += assignment.batch.examples(rule).size() / 8;
    } else if (status.ok() || alone) {
      assignment.HandOverNext();
    }
  }
  const CacheLookups lookups = resident_->TakeLookups();
  const MutexLock lock(mutex_);
  state_.cache_hits += lookups.hits;
  state_.cache_misses += lookups.misses;
  return status;
}

void Worker::CollectUntil(size_t still_queued, Assignment& assignment) {
  while (queued_.size() > still_queued) {
    const absl::Status collected = queued_.front().Collect(resident_->failed_walks(), assignment);
    if (!collected.ok()) return Abandon(collected, assignment);
    queued_.pop_front();
  }
}

// Some step or upload may not have run, so nothing on the device for this dataset is trusted.
void Worker::Abandon(const absl::Status& error, Assignment& assignment) {
  for (const Chunk& chunk : queued_) chunk.HandOverAll(assignment);
  queued_.clear();
  resident_.reset();
  if (!absl::IsResourceExhausted(error)) TakeOutOfService(error);
}

void Worker::Finish(Assignment& assignment) {
  CollectUntil(0, assignment);
  if (resident_ != nullptr) residents_->Keep(std::move(resident_));
}

absl::StatusOr<double> Worker::TimeUpload() {
  RULECOV_REQUIRE(in_service() && queued_.empty());
  const std::vector<std::byte> block(options_.staging_bytes / 2, std::byte{1});
  const ChannelLease channel = channels_->Lease();
  const absl::Time start = absl::Now();
  RULECOV_RETURN_IF_ERROR(channel->stream().Upload(block, channel->device()));
  RULECOV_RETURN_IF_ERROR(channel->stream().Drain());
  return absl::ToDoubleSeconds(absl::Now() - start) / block.size();
}

void Worker::Forget(const Dataset& dataset) {
  if (residents_ != nullptr) residents_->Forget(dataset);
}

void Worker::TakeOutOfService(const absl::Status& why) {
  const MutexLock lock(mutex_);
  if (in_service_.exchange(false)) state_.fault = std::string(why.message());
}

DeviceState Worker::State() const {
  const MutexLock lock(mutex_);
  DeviceState state = state_;
  state.in_service = in_service_;
  state.memory_used_bytes = residents_ != nullptr ? residents_->pool().taken_bytes() : 0;
  return state;
}

}  // namespace rulecov::gpu
