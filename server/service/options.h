#pragma once

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "server/backend/make_backend.h"

namespace rulecov {

// What is left unset follows from the limits of the machine or its cgroup.
struct ServiceOptions {
  BackendChoice backend = BackendChoice::kAuto;
  std::optional<int> threads;
  std::optional<size_t> memory_bytes;
  std::optional<size_t> cache_bytes;
  std::optional<size_t> max_message_bytes;
  std::optional<size_t> gpu_memory_bytes;
  int max_calls = 512;
};

struct ServiceLimits {
  int threads = 0;
  int max_calls = 0;
  size_t max_message_bytes = 0;

  // The memory budget, and the three shares that it is divided into.
  size_t memory_bytes = 0;
  size_t cache_bytes = 0;      // The back end's work and sub-results.
  size_t transport_bytes = 0;  // gRPC's buffers.
  size_t working_bytes = 0;    // Datasets, uploads, requests, unsent replies, and further work.
};

absl::StatusOr<ServiceLimits> LimitsFor(const ServiceOptions& options);

}  // namespace rulecov
