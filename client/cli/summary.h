#pragma once

#include <chrono>
#include <set>
#include <string>

#include "client/cli/commands.h"

// How the commands that score end.
namespace rulecov {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct RunSummary {
  size_t rules = 0;
  size_t unfinished = 0;
  absl::Duration time_limit;
  std::set<std::string> backends;
  double load_seconds = 0;
  double score_seconds = 0;
};

// The line of --stats. `more` holds further members of its JSON object.
void PrintStats(const std::set<std::string>& backends, double load_seconds, double score_seconds,
                const std::string& more);

// Tells stderr of unfinished rules and, with `stats`, of the timings.
ExitCode PrintSummary(const RunSummary& run, bool stats);

}  // namespace rulecov
