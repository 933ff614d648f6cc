#pragma once

#include <cstddef>
#include <memory>

#include "core/score/backend.h"

namespace rulecov {

struct CpuOptions {
  // The most threads that one call of ScoreJob::Next keeps busy, its caller included.
  int threads = 1;
  // Bounds the sub-results that all jobs hold together, and that stay cached between jobs.
  size_t cache_bytes = size_t{1} << 30;
};

std::unique_ptr<Backend> MakeCpuBackend(const CpuOptions& options);

}  // namespace rulecov
