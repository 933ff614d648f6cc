#pragma once

#include "core/backend/backend.h"
#include "core/cpu/cpu_executor.h"
#include "core/plan/planner.h"

// The three things that the CPU back end can be asked about a pattern.
namespace rulecov {

// One try at one pattern.
struct Attempt {
  const CheckedBatch& batch;
  uint32_t pattern;
  const PlanLimits& limits;
  Planner& planner;
  CpuExecutor& executor;
};

// Each appends the answer to the arrays of `chunk` other than `patterns`, or returns false if the
// pattern passed its limits or was interrupted. A MemoryShortage leaves `chunk` as it was.
bool AnswerCoverage(const Attempt& attempt, ResultChunk& chunk);
bool AnswerQuestion(const Attempt& attempt, const Question& question, ResultChunk& chunk);
bool AnswerMeasures(const Attempt& attempt, const MeasureOptions& options, ResultChunk& chunk);

}  // namespace rulecov
