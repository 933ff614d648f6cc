#pragma once

#include "absl/functional/function_ref.h"
#include "absl/time/clock.h"
#include "server/service/service.h"

namespace rulecov {

// What a handler works with. It belongs to the thread of its call.
class Call {
 public:
  Call(Service& service, Stream& stream)
      : service_(service),
        stream_(stream),
        memory_{service.memory()},
        message_memory_(memory_, MemoryUse::kRequests) {}

  Service& service() { return service_; }
  Stream& stream() { return stream_; }
  MemoryAccount& memory() { return memory_; }
  absl::Time arrived() const { return arrived_; }
  const Scheduler::Account& account() const { return account_; }

  // Reads a message that must come. The budget covers it until the next one, or Discard.
  absl::Status Read(google::protobuf::Message& message) { return Read(message, message_memory_); }
  // The same, for a message that is held beside that one.
  absl::Status Read(google::protobuf::Message& message, Reservation& memory);
  // Waits for a message for as long as the client stays. Returns false after the last.
  absl::StatusOr<bool> ReadOrEnd(google::protobuf::Message& message) {
    return stream_.Read(message, message_memory_, /*may_idle=*/true);
  }
  // Frees the message that was read last.
  template <typename Message>
  void Discard(Message& message) {
    Message().Swap(&message);
    message_memory_.ShrinkTo(0);
  }

  absl::Status Write(google::protobuf::Message& message) { return stream_.Write(message, false); }
  absl::Status WriteLast(google::protobuf::Message& message) {
    return stream_.Write(message, true);
  }

  // How this call's jobs are to run, within a request's work budget and its time limit, which runs
  // from `since`. Once that has passed, Compute no longer waits.
  template <typename Request>
  ScoreOptions AdoptLimits(const Request& request, absl::Time since) {
    return AdoptLimits(request.work_budget(), request.time_limit_micros(), since);
  }

  // Runs `work` when it is this call's turn. It should take about kTimeSlice, or pause as jobs do,
  // and must not read or write.
  absl::Status Compute(absl::FunctionRef<absl::Status()> work);

 private:
  ScoreOptions AdoptLimits(uint64_t work_budget, uint64_t time_limit_micros, absl::Time since);
  void BeginTurn() { service_.scheduler().BeginTurn(account_, stream_.cancelled, deadline_); }
  void EndTurn() { service_.scheduler().EndTurn(account_); }

  Service& service_;
  Stream& stream_;
  const absl::Time arrived_ = absl::Now();
  MemoryAccount memory_;
  Reservation message_memory_;
  Scheduler::Account account_;
  Scheduler::Clock::time_point deadline_ = Scheduler::Clock::time_point::max();
};

}  // namespace rulecov
