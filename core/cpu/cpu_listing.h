#pragma once

#include "core/cpu/cpu_executor.h"
#include "core/cpu/tuple_sink.h"

namespace rulecov {

// Gives the sink the step's tuples, on the job's threads, until it has all or wants no more.
Outcome RunListing(const ListStep& step, const StepInfo& info, CpuExecutor& executor,
                   TupleSink& sink);

}  // namespace rulecov
