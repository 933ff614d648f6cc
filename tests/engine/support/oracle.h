#pragma once

#include <array>
#include <functional>

#include "core/backend/backend.h"
#include "tests/engine/support/task.h"

// The semantics, stated as plainly as possible: recursion over values, with no ids or indexes.
namespace rulecov::testing {

// By variable id; null while unbound.
using Assignment = std::array<const Value*, 64>;

// Calls `accept` with each extension of `start` that satisfies the body, until it returns true.
bool AnySolution(const Task& task, const Pattern& rule, const Assignment& start,
                 const std::function<bool(const Assignment&)>& accept);

bool OracleCovers(const Task& task, const Pattern& rule, const Tuple& example);

// What ScoreAll must return for the task, with bitsets.
ResultChunk OracleScores(const Task& task);

// Describes the first difference, or returns "". Bitsets count only if `actual` has them.
std::string Difference(const Task& task, const ResultChunk& expected, const ResultChunk& actual);

}  // namespace rulecov::testing
