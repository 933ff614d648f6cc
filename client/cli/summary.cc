#include "client/cli/summary.h"

#include <format>

#include "absl/strings/str_join.h"
#include "client/cli/messages.h"
#include "proto/wire/text.h"

namespace rulecov {

void PrintStats(const std::set<std::string>& backends, double load_seconds, double score_seconds,
                const std::string& more) {
  PrintToStderr("{{\"backend\": {}, \"load_seconds\": {:.6f}, \"score_seconds\": {:.6f}, {}}}\n",
                JsonString(absl::StrJoin(backends, "+")), load_seconds, score_seconds, more);
}

ExitCode PrintSummary(const RunSummary& run, bool stats) {
  if (run.unfinished > 0) {
    PrintToStderr("rulecov: {} of {} rules are unfinished: raise --work-budget{}\n", run.unfinished,
                  run.rules, run.time_limit == absl::InfiniteDuration() ? "" : " or --deadline");
  }
  if (stats) {
    PrintStats(run.backends, run.load_seconds, run.score_seconds,
               std::format(R"("rules": {}, "unfinished": {})", run.rules, run.unfinished));
  }
  return run.unfinished > 0 ? kExitUnfinished : kExitSuccess;
}

}  // namespace rulecov
