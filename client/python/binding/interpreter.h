#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"
#include "proto/wire/protocol.h"

// Living in a Python process: its errors, its lock, its signals and its forks.
namespace rulecov::python {

namespace nb = nanobind;

// Reaches Python as one of the exceptions of `rulecov.errors`.
struct StatusError : std::exception {
  explicit StatusError(absl::Status cause) : status(std::move(cause)) {}
  absl::Status status;
};

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw StatusError(result.status());
  return *std::move(result);
}

inline std::string_view BytesIn(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes ToBytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

// Messages cross encoded.
inline nb::bytes Encoded(const auto& message) { return ToBytes(message.SerializeAsString()); }
template <typename Message>
Message Decoded(std::string_view bytes) {
  Message message;
  if (bytes.size() <= INT_MAX &&
      message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return message;
  }
  throw StatusError(Refuse(reason::kMalformedMessage, "a message cannot be read"));
}

// Before 3.14, an exiting interpreter unwinds a daemon thread that asks for the GIL, and C++ frames
// then abort the process. This leaves such a thread waiting for the exit, as later versions do.
void SurvivingExit(auto take_gil) {
  absl::Cleanup wait_for_exit = [] {
    while (true) pause();
  };
  take_gil();
  std::move(wait_for_exit).Cancel();
}

auto WithoutGil(auto work) {
  const absl::Cleanup restore = [state = PyEval_SaveThread()] {
    SurvivingExit([&] { PyEval_RestoreThread(state); });
  };
  return work();
}

// Waits without the GIL. Python's signal handlers and `poll` get turns meanwhile, and may throw.
void Await(const auto& future, auto poll) {
  constexpr std::chrono::milliseconds kPollInterval(20);
  while (WithoutGil([&] { return future.wait_for(kPollInterval); }) != std::future_status::ready) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    poll();
  }
}

// Set in the child of a process that had connected. It has the locks of gRPC and of the service as
// they were at the fork, but none of their threads.
inline std::atomic<bool> is_forked = false;

// For what ends by waiting for threads. It must be dropped with the GIL held.
struct DeleteUnlessForked {
  void operator()(const auto* object) const {
    if (!is_forked) WithoutGil([&] { delete object; });
  }
};

}  // namespace rulecov::python
