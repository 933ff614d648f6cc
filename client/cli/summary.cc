#include "client/cli/summary.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proto/wire/text.h"

namespace rulecov {

ExitCode PrintSummary(const RunSummary& run, bool stats) {
  if (run.unfinished > 0) {
    absl::FPrintF(stderr, "rulecov: %d of %d rules are unfinished: raise --work-budget%s\n",
                  run.unfinished, run.rules,
                  run.time_limit == absl::InfiniteDuration() ? "" : " or --deadline");
  }
  if (stats) {
    absl::FPrintF(stderr,
                  R"({"backend": %s, "load_seconds": %.6f, "score_seconds": %.6f, )"
                  "\"rules\": %d, \"unfinished\": %d}\n",
                  JsonString(absl::StrJoin(run.backends, "+")), run.load_seconds, run.score_seconds,
                  run.rules, run.unfinished);
  }
  return run.unfinished > 0 ? kExitUnfinished : kExitSuccess;
}

}  // namespace rulecov
