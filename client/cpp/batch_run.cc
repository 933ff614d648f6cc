#include "client/cpp/batch_run.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "absl/time/clock.h"
#include "client/cpp/retry.h"
#include "client/cpp/upload_parts.h"
#include "core/base/status_macros.h"
#include "core/rule/reasons.h"
#include "proto/wire/protocol.h"

namespace rulecov {
namespace {

// A smaller piece would cost more as a call than it saves by running elsewhere.
constexpr size_t kLeastPatternsToSpread = 64;
constexpr size_t kPiecesPerLane = 2;

size_t DivideUp(size_t total, size_t parts) { return (total + parts - 1) / parts; }

std::vector<uint32_t> Range(size_t begin, size_t end) {
  std::vector<uint32_t> range(end - begin);
  std::iota(range.begin(), range.end(), begin);
  return range;
}

absl::Status BrokenResults() {
  return absl::DataLossError("the server's results do not match the request");
}

bool IsWellFormed(const v1::ScoreResponse& response, bool want_bitsets) {
  const int count = response.patterns_size();
  return response.positives_size() == count && response.negatives_size() == count &&
         response.bit_lengths_size() == (want_bitsets ? 2 * count : 0) &&
         std::accumulate(response.bit_lengths().begin(), response.bit_lengths().end(), size_t{0}) ==
             response.bits().size();
}

// Moves the place of a refusal from the request to the whole batch.
absl::Status Renumbered(const absl::Status& status, std::span<const uint32_t> sent) {
  const std::optional<Refusal> refusal = RefusalOf(status);
  if (!refusal || !refusal->place.pattern || *refusal->place.pattern >= sent.size()) return status;
  return Refuse({refusal->reason, status.code()}, refusal->cause,
                {sent[*refusal->place.pattern], refusal->place.atom});
}

}  // namespace

// One Score call.
class BatchRun::Attempt {
 public:
  Attempt(BatchRun& run, std::span<const uint32_t> pending)
      : run_(run), sent_(run.BuildRequest(pending, request_)) {}

  absl::Status Run() {
    const absl::Status status = run_.client_.transport().Run(
        {method::kScore, [&] { return NextRequest(); }, response_, [&] { return OnResponse(); },
         run_.settings_.deadline, run_.stop_.get_token()});
    // Whatever broke after the last result has lost nothing.
    if (results_ == sent_.size() && results_ > 0) return absl::OkStatus();
    return status.ok() ? BrokenResults() : Renumbered(status, sent_);
  }

 private:
  Outgoing NextRequest() {
    if (!std::exchange(requested_, true)) return {&request_, run_.dataset_.source == nullptr};
    request_ = {};
    if (!upload_) return {};
    upload_->Next(*request_.mutable_upload());
    return {&request_, request_.upload().has_end()};
  }

  absl::Status OnResponse() {
    if (!response_.dataset_needed()) {
      RULECOV_RETURN_IF_ERROR(run_.Deliver(sent_, response_));
      results_ += response_.patterns_size() + response_.unfinished_size();
      return absl::OkStatus();
    }
    if (run_.dataset_.source == nullptr) return BrokenResults();
    RULECOV_ASSIGN_OR_RETURN(upload_, UploadParts::Of(*run_.dataset_.source));
    return absl::OkStatus();
  }

  BatchRun& run_;
  v1::ScoreRequest request_;
  const std::vector<uint32_t> sent_;
  bool requested_ = false;
  std::optional<UploadParts> upload_;
  v1::ScoreResponse response_;
  size_t results_ = 0;
};

BatchRun::BatchRun(const Client& client, const DatasetHandle& dataset, const PatternSource& source,
                   const ScoreSettings& settings, ResultSink sink)
    : client_(client),
      dataset_(dataset),
      source_(source),
      settings_(settings),
      time_limit_end_(absl::Now() + settings.time_limit),
      delivered_(source.size),
      sink_(sink) {}

absl::Status BatchRun::Run() && {
  if (source_.size == 0) return Refuse(reason::kEmptyBatch, "the batch has no patterns");
  RULECOV_RETURN_IF_ERROR(BuildCommonFields());
  const size_t replicas = client_.transport().replicas();
  // A second call per replica is on its way while the first is scored, if cores allow.
  const size_t lanes = replicas * (replicas > 1 || client_.server_info().threads() > 1 ? 2 : 1);
  size_t pieces = DivideUp(source_.size, source_.patterns_per_piece);
  if (replicas > 1) {
    pieces =
        std::max(pieces, std::min(lanes * kPiecesPerLane, source_.size / kLeastPatternsToSpread));
  }
  piece_size_ = DivideUp(source_.size, pieces);
  {
    const std::stop_callback relay(settings_.stop, [&] { stop_.request_stop(); });
    std::vector<std::jthread> helpers(std::min(lanes, pieces) - 1);
    for (std::jthread& helper : helpers) helper = std::jthread([&] { RunLane(); });
    RunLane();
  }
  return first_error_;
}

absl::Status BatchRun::BuildCommonFields() {
  common_fields_.set_dataset_id(dataset_.id);
  common_fields_.set_can_upload(dataset_.source != nullptr);
  common_fields_.set_want_bitsets(settings_.want_bitsets);
  common_fields_.set_work_budget(settings_.work_budget);
  if (settings_.examples == nullptr) return absl::OkStatus();
  RULECOV_ASSIGN_OR_RETURN(UploadParts parts, UploadParts::Of(*settings_.examples));
  do {
    parts.Next(*common_fields_.add_examples());
  } while (!common_fields_.examples().rbegin()->has_end());
  return absl::OkStatus();
}

void BatchRun::RunLane() {
  for (size_t begin = 0; (begin = piece_size_ * next_piece_++) < source_.size;) {
    const absl::Status status = RunPiece(begin, std::min(begin + piece_size_, source_.size));
    if (!status.ok()) return Fail(status);
  }
}

absl::Status BatchRun::RunPiece(size_t begin, size_t end) {
  Retry retry(client_.transport(), client_.retry_options().retry_for, settings_.deadline,
              stop_.get_token());
  for (std::vector<uint32_t> pending = Range(begin, end); !pending.empty();) {
    if (stop_.stop_requested()) return absl::CancelledError("scoring was cancelled");
    absl::Status status = Attempt(*this, pending).Run();
    if (std::erase_if(pending, [&](uint32_t pattern) { return delivered_[pattern] != 0; }) > 0) {
      retry.NoteProgress();
    }
    if (!status.ok() && !retry.WaitAfter(status)) return status;
  }
  return absl::OkStatus();
}

std::vector<uint32_t> BatchRun::BuildRequest(std::span<const uint32_t> pending,
                                             v1::ScoreRequest& request) const {
  for (;; pending = pending.first(pending.size() / 2)) {
    request = common_fields_;
    if (time_limit_end_ != absl::InfiniteFuture()) {
      request.set_time_limit_micros(
          std::max<int64_t>(1, absl::ToInt64Microseconds(time_limit_end_ - absl::Now())));
    }
    if (!source_.encode(pending, request)) {
      // The batch is too broken to cut. The server says how.
      std::vector<uint32_t> all = Range(0, source_.size);
      source_.encode(all, request);
      return all;
    }
    if (pending.size() == 1 ||
        request.ByteSizeLong() <= client_.server_info().limits().max_message_bytes()) {
      return {pending.begin(), pending.end()};
    }
  }
}

absl::Status BatchRun::Deliver(std::span<const uint32_t> sent, v1::ScoreResponse& response) {
  if (!IsWellFormed(response, settings_.want_bitsets)) return BrokenResults();
  for (auto* patterns : {response.mutable_patterns(), response.mutable_unfinished()}) {
    for (uint32_t& pattern : *patterns) {
      if (pattern >= sent.size() || delivered_[sent[pattern]] != 0) return BrokenResults();
      pattern = sent[pattern];
      delivered_[pattern] = 1;
    }
  }
  std::unique_lock lock(mutex_);
  RULECOV_RETURN_IF_ERROR(first_error_);
  first_error_ = sink_(response);
  if (first_error_.ok()) return absl::OkStatus();
  lock.unlock();
  // Whatever its code, the sink's error must not be retried.
  stop_.request_stop();
  return absl::CancelledError();
}

void BatchRun::Fail(const absl::Status& status) {
  {
    const std::lock_guard lock(mutex_);
    first_error_.Update(status);
  }
  stop_.request_stop();
}

}  // namespace rulecov
