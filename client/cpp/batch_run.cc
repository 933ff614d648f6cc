#include "client/cpp/batch_run.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "absl/time/clock.h"
#include "client/cpp/dataset_call.h"
#include "client/cpp/retry.h"
#include "core/base/status_macros.h"
#include "core/rule/reasons.h"

namespace rulecov {
namespace {

// A smaller piece would cost more as a call than it saves by running elsewhere.
constexpr size_t kLeastPatternsToSpread = 64;
constexpr size_t kPiecesPerSender = 2;
constexpr size_t kMostSenders = 256;  // Each is a thread.

size_t DivideUp(size_t total, size_t parts) { return (total + parts - 1) / parts; }

std::vector<uint32_t> Range(size_t begin, size_t end) {
  std::vector<uint32_t> range(end - begin);
  std::ranges::iota(range, begin);
  return range;
}

// Moves the place of a refusal from the request to the whole batch.
absl::Status Renumbered(const absl::Status& status, std::span<const uint32_t> sent) {
  const std::optional<Refusal> refusal = RefusalOf(status);
  if (!refusal || !refusal->place.pattern || *refusal->place.pattern >= sent.size()) return status;
  return Refuse({refusal->reason, status.code()}, refusal->cause,
                {sent[*refusal->place.pattern], refusal->place.atom});
}

}  // namespace

template <typename Rpc>
BatchRun<Rpc>::BatchRun(const Client& client, const DatasetHandle& dataset,
                        const PatternSource<Request>& source, const Settings& settings, Sink sink)
    : client_(client),
      dataset_(dataset),
      source_(source),
      settings_(settings),
      time_limit_end_(absl::Now() + settings.time_limit),
      delivered_(source.size),
      sink_(sink) {}

template <typename Rpc>
absl::Status BatchRun<Rpc>::Run() && {
  if (source_.size == 0) return Refuse(reason::kEmptyBatch, "the batch has no patterns");
  RULECOV_RETURN_IF_ERROR(BuildCommonFields());
  const size_t replicas = client_.transport().replicas();
  // A second call per replica is on its way while the first is scored, if cores allow.
  size_t senders = replicas * (replicas > 1 || client_.server_info().threads() > 1 ? 2 : 1);
  if (settings_.spread > 0) senders = std::min(settings_.spread, kMostSenders);
  size_t pieces = DivideUp(source_.size, source_.patterns_per_piece);
  if ((settings_.spread > 0 ? settings_.spread : replicas) > 1) {
    pieces = std::max(pieces,
                      std::min(senders * kPiecesPerSender, source_.size / kLeastPatternsToSpread));
  }
  piece_size_ = DivideUp(source_.size, pieces);
  {
    const std::stop_callback relay(settings_.stop, [&] { stop_.request_stop(); });
    std::vector<std::jthread> helpers(std::min(senders, pieces) - 1);
    for (std::jthread& helper : helpers) helper = std::jthread([&] { RunSender(); });
    RunSender();
  }
  const MutexLock lock(mutex_);
  return first_error_;
}

template <typename Rpc>
absl::Status BatchRun<Rpc>::BuildCommonFields() {
  common_fields_.set_dataset_id(dataset_.id);
  common_fields_.set_can_upload(dataset_.source != nullptr);
  common_fields_.set_work_budget(settings_.work_budget);
  return Rpc::SetOwnFields(settings_, common_fields_);
}

template <typename Rpc>
void BatchRun<Rpc>::RunSender() {
  for (size_t begin = 0; (begin = piece_size_ * next_piece_++) < source_.size;) {
    const absl::Status status = RunPiece(begin, std::min(begin + piece_size_, source_.size));
    if (!status.ok()) return Fail(status);
  }
}

template <typename Rpc>
absl::Status BatchRun<Rpc>::RunPiece(size_t begin, size_t end) {
  Retry retry(client_.transport(), client_.retry_options().retry_for, settings_.deadline,
              stop_.get_token(), time_limit_end_);
  for (std::vector<uint32_t> pending = Range(begin, end); !pending.empty();) {
    if (stop_.stop_requested()) return absl::CancelledError("scoring was cancelled");
    absl::Status status = Attempt(pending);
    if (std::erase_if(pending, [&](uint32_t pattern) { return delivered_[pattern] != 0; }) > 0) {
      retry.NoteProgress();
    }
    if (status.ok() || retry.WaitAfter(status)) continue;
    return retry.out_of_time() ? DeliverUnfinished(pending) : status;
  }
  return absl::OkStatus();
}

template <typename Rpc>
absl::Status BatchRun<Rpc>::Attempt(std::span<const uint32_t> pending) {
  Request request;
  const std::vector<uint32_t> sent = BuildRequest(pending, request);
  size_t results = 0;
  const absl::Status status =
      CallOnDataset<Response>(client_.transport(), Rpc::kMethod, dataset_, request,
                              settings_.deadline, stop_.get_token(), [&](Response& response) {
                                RULECOV_RETURN_IF_ERROR(Deliver(sent, response));
                                for (const PatternList* patterns : Rpc::PatternLists(response))
                                  results += patterns->size();
                                return absl::OkStatus();
                              });
  // Whatever broke after the last result has lost nothing.
  if (results == sent.size() && results > 0) return absl::OkStatus();
  return status.ok() ? BrokenResults() : Renumbered(status, sent);
}

template <typename Rpc>
std::vector<uint32_t> BatchRun<Rpc>::BuildRequest(std::span<const uint32_t> pending,
                                                  Request& request) const {
  for (;; pending = pending.first(pending.size() / 2)) {
    request = common_fields_;
    SetTimeLimit(time_limit_end_, request);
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

template <typename Rpc>
absl::Status BatchRun<Rpc>::Deliver(std::span<const uint32_t> sent, Response& response) {
  if (!Rpc::IsWellFormed(response, settings_)) return BrokenResults();
  for (auto* patterns : Rpc::PatternLists(response)) {
    for (uint32_t& pattern : *patterns) {
      if (pattern >= sent.size() || delivered_[sent[pattern]] != 0) return BrokenResults();
      pattern = sent[pattern];
      delivered_[pattern] = 1;
    }
  }
  {
    const MutexLock lock(mutex_);
    RULECOV_RETURN_IF_ERROR(first_error_);
    first_error_ = sink_(response);
    if (first_error_.ok()) return absl::OkStatus();
  }
  // Whatever its code, the sink's error must not be retried.
  stop_.request_stop();
  return absl::CancelledError();
}

template <typename Rpc>
absl::Status BatchRun<Rpc>::DeliverUnfinished(std::span<const uint32_t> pending) {
  Response response;
  for (const uint32_t position : Range(0, pending.size())) response.add_unfinished(position);
  return Deliver(pending, response);
}

template <typename Rpc>
void BatchRun<Rpc>::Fail(const absl::Status& status) {
  {
    const MutexLock lock(mutex_);
    first_error_.Update(status);
  }
  stop_.request_stop();
}

template class BatchRun<ScoreRpc>;
template class BatchRun<MeasureRpc>;

}  // namespace rulecov
