#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/backend/backend.h"

namespace rulecov {

enum class BackendChoice : uint8_t { kAuto, kCpu, kCuda };

struct BackendOptions {
  BackendChoice choice = BackendChoice::kAuto;
  // As in CpuOptions.
  int threads = 1;
  size_t cache_bytes = size_t{1} << 30;
  // For datasets and sub-results on each GPU; 0 takes 80% of what is free at the start.
  size_t gpu_memory_bytes = 0;
};

struct ChosenBackend {
  std::unique_ptr<Backend> backend;
  std::string why_no_gpu;  // Set if kAuto found none.
};

// Fails, saying why, if kCuda is asked for and no GPU is usable.
absl::StatusOr<ChosenBackend> MakeBackend(const BackendOptions& options);

}  // namespace rulecov
