#pragma once

#include "core/backend/backend.h"
#include "core/cpu/cpu_executor.h"
#include "core/plan/planner.h"

// How the CPU back end answers one rule, in each mode.
namespace rulecov {

// One try at one rule.
struct Attempt {
  const CheckedBatch& batch;
  uint32_t rule;
  const PlanLimits& limits;
  Planner& planner;
  CpuExecutor& executor;
  MemoryAccount& account = MemoryAccount::Unlimited();
};

// Each appends the answer to the arrays of `chunk` other than `rules`, unless it gives up. A
// MemoryShortage leaves `chunk` as it was.
Outcome Answer(const Attempt& attempt, const CoverageMode& mode, ResultChunk& chunk);
Outcome Answer(const Attempt& attempt, const QuestionMode& mode, ResultChunk& chunk);
Outcome Answer(const Attempt& attempt, const MeasureMode& mode, ResultChunk& chunk);
Outcome Answer(const Attempt& attempt, const ListMode& mode, ResultChunk& chunk);

}  // namespace rulecov
