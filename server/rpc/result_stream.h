#pragma once

#include "core/base/status_macros.h"
#include "server/service/call.h"

// What the RPCs that run a batch share.
namespace rulecov {

// Each message costs a system call and two thread switches, so results are gathered for this long
// or up to this size.
inline constexpr absl::Duration kFlushInterval = absl::Milliseconds(50);
inline constexpr size_t kFlushBytes = 256 << 10;

inline constexpr size_t kJobBytesPerRule = 32;

// Starts a job, runs it in turns, and sends its results as they gather. `append` adds a chunk to
// the message, and returns about how many bytes that took.
template <typename Response>
absl::Status StreamResults(Call& call,
                           absl::FunctionRef<absl::StatusOr<std::unique_ptr<ScoreJob>>()> start,
                           absl::FunctionRef<size_t(const ResultChunk&, Response&)> append) {
  std::unique_ptr<ScoreJob> job;
  Response response;
  size_t bytes = 0;
  absl::Time flushed = call.arrived();
  const auto flush = [&] {
    absl::Status status = call.Write(response);
    response.Clear();
    bytes = 0;
    flushed = absl::Now();
    return status;
  };
  while (true) {
    ResultChunk chunk;
    RULECOV_RETURN_IF_ERROR(call.Compute([&] {
      // In the same turn, so that a small request queues only once.
      if (job == nullptr) {
        RULECOV_ASSIGN_OR_RETURN(job, start());
      }
      // At the end of each slice, all threads wait for the slowest rule.
      const bool is_alone = call.service().scheduler().has_spare_turn();
      RULECOV_ASSIGN_OR_RETURN(chunk, job->Next(is_alone ? kFlushInterval : kTimeSlice));
      return absl::OkStatus();
    }));
    if (!chunk.rules.empty() || !chunk.unfinished.empty()) {
      if (bytes > 0 && response.backend() != chunk.backend) RULECOV_RETURN_IF_ERROR(flush());
      response.set_backend(std::string(chunk.backend));
      bytes += append(chunk, response);
      call.service().metrics().CountRules(chunk.backend, chunk.rules.size(),
                                          chunk.unfinished.size());
    }
    if (job->done()) return call.WriteLast(response);
    if (bytes >= kFlushBytes || (bytes > 0 && absl::Now() - flushed >= kFlushInterval)) {
      RULECOV_RETURN_IF_ERROR(flush());
    }
  }
}

}  // namespace rulecov
