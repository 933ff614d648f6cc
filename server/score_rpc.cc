#include <algorithm>

#include "rulecov/v1/score.pb.h"
#include "server/datasets.h"
#include "server/handlers.h"
#include "server/patterns.h"

namespace rulecov {
namespace {

// Each message costs a system call and two thread switches, so results are gathered for this long
// or up to this size.
constexpr absl::Duration kFlushInterval = absl::Milliseconds(50);
constexpr size_t kFlushBytes = 256 << 10;

constexpr size_t kReplyBytesPerPattern = 28;
constexpr size_t kJobBytesPerPattern = 32;

// The most that a call's unsent results take: as a chunk, as a message, and encoded.
size_t ReplyBytes(const CheckedBatch& batch, bool want_bitsets) {
  size_t all_bits = 0;
  size_t largest_bits = 0;
  for (size_t pattern = 0; want_bitsets && pattern < batch.size(); ++pattern) {
    const size_t bytes = batch.examples(pattern).size() / 8 + 2;
    all_bits += bytes;
    largest_bits = std::max(largest_bits, bytes);
  }
  constexpr size_t kBitsPerChunk = 1 << 20;
  return 3 * (batch.size() * kReplyBytesPerPattern +
              std::min(all_bits, kFlushBytes + kBitsPerChunk + largest_bits));
}

class ScoreCall {
 public:
  explicit ScoreCall(Call& call)
      : call_(call),
        batch_memory_(call.memory(), MemoryUse::kRequests),
        reply_memory_(call.memory(), MemoryUse::kReplies) {}

  absl::Status Run() {
    RULECOV_RETURN_IF_ERROR(call_.Read(request_));
    RULECOV_ASSIGN_OR_RETURN(lease_, LeaseDataset<v1::ScoreResponse>(call_, request_));
    absl::Time flushed = call_.arrived();
    while (true) {
      ResultChunk chunk;
      RULECOV_RETURN_IF_ERROR(call_.Compute([&] {
        // In the same turn, so that a small request queues only once.
        if (job_ == nullptr) RULECOV_RETURN_IF_ERROR(Start());
        RULECOV_ASSIGN_OR_RETURN(chunk, job_->Next(kTimeSlice));
        return absl::OkStatus();
      }));
      RULECOV_RETURN_IF_ERROR(Gather(chunk));
      if (job_->done()) return call_.WriteLast(response_);
      const size_t bytes = GatheredBytes();
      if (bytes >= kFlushBytes || (bytes > 0 && absl::Now() - flushed >= kFlushInterval)) {
        RULECOV_RETURN_IF_ERROR(Flush());
        flushed = absl::Now();
      }
    }
  }

 private:
  absl::Status Start() {
    RULECOV_ASSIGN_OR_RETURN(FlatBatch flat,
                             ReadPatterns(request_.batch(), request_.rules(), batch_memory_));
    RULECOV_ASSIGN_OR_RETURN(const auto examples,
                             ReadOwnExamples(request_.examples(), batch_memory_));
    const ScoreOptions options = Options();
    call_.Discard(request_);
    RULECOV_ASSIGN_OR_RETURN(auto batch, CheckedBatch::Check(std::move(flat), lease_->dataset,
                                                             examples ? &*examples : nullptr));
    RULECOV_RETURN_IF_ERROR(batch_memory_.Grow(batch->size() * kJobBytesPerPattern));
    RULECOV_RETURN_IF_ERROR(reply_memory_.Grow(ReplyBytes(*batch, options.want_bitsets)));
    job_ = call_.service().backend().Start(std::move(batch), options);
    return absl::OkStatus();
  }

  ScoreOptions Options() {
    ScoreOptions options;
    options.want_bitsets = request_.want_bitsets();
    options.work_budget = request_.work_budget();
    options.cancelled = &call_.stream().cancelled;
    if (const auto micros = static_cast<int64_t>(request_.time_limit_micros()); micros > 0) {
      options.deadline = call_.arrived() + absl::Microseconds(micros);
    }
    return options;
  }

  absl::Status Gather(const ResultChunk& chunk) {
    if (chunk.patterns.empty() && chunk.unfinished.empty()) return absl::OkStatus();
    if (GatheredBytes() > 0 && response_.backend() != chunk.backend) {
      RULECOV_RETURN_IF_ERROR(Flush());
    }
    response_.set_backend(std::string(chunk.backend));
    response_.mutable_patterns()->Add(chunk.patterns.begin(), chunk.patterns.end());
    response_.mutable_positives()->Add(chunk.positives.begin(), chunk.positives.end());
    response_.mutable_negatives()->Add(chunk.negatives.begin(), chunk.negatives.end());
    response_.mutable_unfinished()->Add(chunk.unfinished.begin(), chunk.unfinished.end());
    for (size_t i = 0; i < chunk.positive_bits.size(); ++i) {
      for (const std::string* bits : {&chunk.positive_bits[i], &chunk.negative_bits[i]}) {
        response_.mutable_bits()->append(*bits);
        response_.add_bit_lengths(bits->size());
      }
    }
    call_.service().metrics().CountPatterns(chunk.backend, chunk.patterns.size(),
                                            chunk.unfinished.size());
    return absl::OkStatus();
  }

  size_t GatheredBytes() const {
    return (response_.patterns_size() + response_.unfinished_size()) * kReplyBytesPerPattern +
           response_.bits().size();
  }

  absl::Status Flush() {
    absl::Status status = call_.Write(response_);
    response_.Clear();
    return status;
  }

  Call& call_;
  Reservation batch_memory_;
  Reservation reply_memory_;
  Catalog::Lease lease_;
  v1::ScoreRequest request_;
  v1::ScoreResponse response_;
  std::unique_ptr<ScoreJob> job_;
};

}  // namespace

absl::Status HandleScore(Call& call) { return ScoreCall(call).Run(); }

}  // namespace rulecov
