#include <csignal>
#include <format>

#include "client/cli/commands.h"
#include "client/cli/messages.h"
#include "client/cli/progress.h"
#include "client/cli/ranked_output.h"
#include "client/cli/summary.h"
#include "core/base/status_macros.h"
#include "proto/wire/text.h"

namespace rulecov {
namespace {

using v1::SearchResponse;

std::atomic<bool> interrupted = false;

// The first Ctrl-C ends the search with the best so far, and the second ends the program.
void CatchInterrupt() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

std::string ProgressNote(const SearchResponse& state) {
  std::string note = std::format("{} atoms, {} scored", state.body_size(), state.scored());
  if (state.best().empty()) return note;
  const v1::Merit& best = state.best(0).merit();
  return std::format("{}, best +{} -{}", note, best.positives(), best.negatives());
}

struct Verdict {
  const char* name;
  const char* text;
};

Verdict VerdictOn(SearchResponse::End end) {
  switch (end) {
    case SearchResponse::END_PROVEN_BEST:
      return {"proven_best", "proven best"};
    case SearchResponse::END_DEADLINE:
      return {"deadline", "not proven best: cut short by --deadline"};
    case SearchResponse::END_CAP:
      return {"cap", "not proven best: cut short by --max-patterns"};
    case SearchResponse::END_UNFINISHED:
      return {"unfinished", "not proven best: some patterns ran past --work-budget"};
    default:
      return {"interrupted", "not proven best: interrupted"};
  }
}

void PrintVerdict(const SearchResponse& answer, const SearchSpace& space) {
  for (const std::string& relation : answer.missing_relations()) {
    PrintToStderr("rulecov: {} has no facts, so no rule uses it\n", Printable(relation));
  }
  const bool proven = answer.end() == SearchResponse::END_PROVEN_BEST;
  PrintToStderr(
      "rulecov: {} {} up to {} atoms and {} variables; {} scored, {} pruned\n",
      proven && answer.best().empty() ? "no rule qualifies" : VerdictOn(answer.end()).text,
      proven ? "among bodies of" : std::format("at size {} of", answer.body_size()), space.max_body,
      space.max_variables, answer.scored(), answer.pruned());
}

}  // namespace

absl::StatusOr<ExitCode> RunSearch(const CommonFlags& common, const SearchFlags& flags) {
  RULECOV_ASSIGN_OR_RETURN(const Bias bias, ReadTaskBias(common.task));
  SearchSettings settings = flags.settings;
  settings.space = bias.space;
  settings.space.max_body = flags.max_body.value_or(bias.space.max_body);
  settings.space.max_variables = flags.max_variables.value_or(bias.space.max_variables);

  RULECOV_ASSIGN_OR_RETURN(const Client client, Connect(common.connection));
  const Stopwatch loading;
  DatasetHandle dataset{flags.dataset};
  if (dataset.id.empty()) {
    const Progress progress("loading", 0);
    RULECOV_ASSIGN_OR_RETURN(auto data, ReadTaskData(common.task));
    RULECOV_ASSIGN_OR_RETURN(dataset, client.Upload(std::move(data)));
  }
  const double load_seconds = loading.seconds();
  for (const std::string& statement : bias.not_applied) {
    PrintToStderr("rulecov: not applied: {}\n", Printable(statement));
  }

  const Stopwatch searching;
  SearchResponse answer;
  {
    Progress progress("searching", 0);
    CatchInterrupt();
    auto last = client.Search(dataset, settings, [&](const SearchResponse& state) {
      answer = state;
      progress.Note(ProgressNote(state));
      return interrupted ? absl::CancelledError() : absl::OkStatus();
    });
    if (!interrupted) RULECOV_RETURN_IF_ERROR(last.status());
    if (last.ok()) answer = *std::move(last);
  }
  const double score_seconds = searching.seconds();
  RULECOV_RETURN_IF_ERROR(PrintRanked(answer.best(), common.format));
  PrintVerdict(answer, settings.space);
  if (flags.stats) {
    PrintStats({answer.backends().begin(), answer.backends().end()}, load_seconds, score_seconds,
               std::format(R"("end": "{}", "scored": {}, "pruned": {}, "unfinished": {})",
                           VerdictOn(answer.end()).name, answer.scored(), answer.pruned(),
                           answer.unfinished()));
  }
  return answer.end() == SearchResponse::END_PROVEN_BEST ? kExitSuccess : kExitUnfinished;
}

}  // namespace rulecov
