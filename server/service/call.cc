#include "server/service/call.h"

#include "absl/cleanup/cleanup.h"
#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"

namespace rulecov {

absl::Status Call::Read(google::protobuf::Message& message, Reservation& memory) {
  RULECOV_ASSIGN_OR_RETURN(const bool read, stream_.Read(message, memory, /*may_idle=*/false));
  if (read) return absl::OkStatus();
  return Refuse(reason::kTruncatedStream,
                "the stream ended before its request, or before the end marker of its upload");
}

ScoreOptions Call::AdoptLimits(uint64_t work_budget, uint64_t time_limit_micros, absl::Time since) {
  ScoreOptions options{
      .work_budget = work_budget, .cancelled = &stream_.cancelled, .memory = &memory_};
  options.pause = [this](absl::FunctionRef<void()> wait) {
    EndTurn();
    wait();
    BeginTurn();
  };
  deadline_ = Scheduler::Clock::time_point::max();
  // A longer limit is as good as none, and could overflow the clock.
  constexpr uint64_t kCenturyMicros = uint64_t{100} * 365 * 24 * 3600 * 1'000'000;
  if (time_limit_micros == 0 || time_limit_micros > kCenturyMicros) return options;
  options.deadline = since + absl::Microseconds(static_cast<int64_t>(time_limit_micros));
  const absl::Duration left = options.deadline - absl::Now();
  deadline_ = Scheduler::Clock::now() + absl::ToChronoNanoseconds(left);
  return options;
}

absl::Status Call::Compute(absl::FunctionRef<absl::Status()> work) {
  BeginTurn();
  const absl::Cleanup end = [&] { EndTurn(); };
  return stream_.cancelled ? absl::CancelledError("the call was cancelled") : work();
}

}  // namespace rulecov
