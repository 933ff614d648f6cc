#pragma once

#include <cstddef>
#include <memory>

#include "core/backend/backend.h"

namespace rulecov {

struct CpuOptions {
  // The most threads that one call of ScoreJob::Next keeps busy, its caller included.
  int threads = 1;
  // For the work of all jobs, and for the sub-results that stay between them. A job that needs more
  // borrows it from ScoreOptions::memory.
  size_t cache_bytes = size_t{1} << 30;
};

std::unique_ptr<Backend> MakeCpuBackend(const CpuOptions& options);

}  // namespace rulecov
