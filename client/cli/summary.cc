#include "client/cli/summary.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proto/wire/text.h"

namespace rulecov {

void PrintStats(const std::set<std::string>& backends, double load_seconds, double score_seconds,
                const std::string& more) {
  absl::FPrintF(stderr, "{\"backend\": %s, \"load_seconds\": %.6f, \"score_seconds\": %.6f, %s}\n",
                JsonString(absl::StrJoin(backends, "+")), load_seconds, score_seconds, more);
}

ExitCode PrintSummary(const RunSummary& run, bool stats) {
  if (run.unfinished > 0) {
    absl::FPrintF(stderr, "rulecov: %d of %d rules are unfinished: raise --work-budget%s\n",
                  run.unfinished, run.rules,
                  run.time_limit == absl::InfiniteDuration() ? "" : " or --deadline");
  }
  if (stats) {
    PrintStats(run.backends, run.load_seconds, run.score_seconds,
               absl::StrFormat(R"("rules": %d, "unfinished": %d)", run.rules, run.unfinished));
  }
  return run.unfinished > 0 ? kExitUnfinished : kExitSuccess;
}

}  // namespace rulecov
