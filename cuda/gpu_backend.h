#pragma once

#include <memory>
#include <vector>

#include "core/backend/backend.h"
#include "cuda/worker.h"

namespace rulecov::gpu {

// Spreads each batch over the workers that are in service, and leaves to `cpu` the rules that
// they cannot answer. It lists only the workers as its devices, so that a server with none of
// them in service is unhealthy.
std::unique_ptr<Backend> MakeGpuBackend(std::vector<std::shared_ptr<Worker>> workers,
                                        std::shared_ptr<Backend> cpu);

// Questions stop early, and measures and listings need distinct tuples, which no kernel does.
bool NeedsCpu(const ScoreOptions& options);

// The rules that a job is to answer.
std::vector<uint32_t> RulesOf(const CheckedBatch& batch, const ScoreOptions& options);

}  // namespace rulecov::gpu
