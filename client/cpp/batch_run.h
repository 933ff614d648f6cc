#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "client/cpp/batch_rpcs.h"
#include "core/base/mutex.h"

namespace rulecov {

// A batch in either form, as BatchRun needs it.
template <typename Request>
struct PatternSource {
  size_t size = 0;
  size_t patterns_per_piece = 0;
  // Puts these patterns, which ascend, in the request. It may fail only if they are not all.
  std::function<bool(std::span<const uint32_t>, Request&)> encode;
};

// One call of Client::Score or Measure. The batch is cut into pieces, which a few senders take in
// turn; each sender calls the RPC until every pattern of its piece has been delivered.
template <typename Rpc>
class BatchRun {
 public:
  using Request = typename Rpc::Request;
  using Response = typename Rpc::Response;
  using Settings = typename Rpc::Settings;
  using Sink = absl::FunctionRef<absl::Status(const Response&)>;

  BatchRun(const Client& client, const DatasetHandle& dataset, const PatternSource<Request>& source,
           const Settings& settings, Sink sink);

  absl::Status Run() &&;

 private:
  absl::Status BuildCommonFields();
  void RunSender();
  absl::Status RunPiece(size_t begin, size_t end);
  // Makes one call.
  absl::Status Attempt(std::span<const uint32_t> pending);
  // Returns the patterns that it put in the request: `pending`, or as many as fit a message.
  std::vector<uint32_t> BuildRequest(std::span<const uint32_t> pending, Request& request) const;
  // Renumbers the results from positions in `sent`, and passes them on.
  absl::Status Deliver(std::span<const uint32_t> sent, Response& response);
  absl::Status DeliverUnfinished(std::span<const uint32_t> pending);
  void Fail(const absl::Status& status);

  const Client& client_;
  const DatasetHandle& dataset_;
  const PatternSource<Request>& source_;
  const Settings& settings_;
  const absl::Time time_limit_end_;
  Request common_fields_;
  size_t piece_size_ = 0;
  std::atomic<size_t> next_piece_ = 0;
  std::stop_source stop_;
  std::vector<uint8_t> delivered_;  // By pattern; each entry belongs to the sender of its piece.

  Mutex mutex_;
  Sink sink_ ABSL_GUARDED_BY(mutex_);
  absl::Status first_error_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rulecov
