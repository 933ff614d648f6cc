#pragma once

#include <optional>

#include "core/cpu/cpu_executor.h"

namespace rulecov {

// Fills a walk's bitmap on the job's threads, by the walk or by its sweep, whichever proves
// quicker. Returns the work done, or nothing if it gave up.
std::optional<double> RunWalk(const WalkStep& step, const StepInfo& info, CpuExecutor& executor);

}  // namespace rulecov
