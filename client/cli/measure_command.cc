#include "absl/strings/str_cat.h"
#include "client/cli/anyburl_output.h"
#include "client/cli/commands.h"
#include "client/cli/progress.h"
#include "client/cli/summary.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

struct LoadedGraph {
  RuleFile rules;
  AnyBurlOutput anyburl;
  DatasetHandle dataset;
};

absl::StatusOr<LoadedGraph> LoadGraph(const Client& client, const TaskFiles& files,
                                      const MeasureFlags& flags) {
  const Progress progress("loading", 0);
  LoadedGraph graph{.dataset = {flags.dataset}};
  RULECOV_ASSIGN_OR_RETURN(auto triples, ReadTaskData(files));
  RULECOV_ASSIGN_OR_RETURN(graph.rules, ReadTaskRules(files));
  if (!flags.format) {
    const ValueTable* entities = flags.dataset.empty() ? &triples->values : nullptr;
    RULECOV_ASSIGN_OR_RETURN(graph.anyburl, AnyBurlOutput::Of(graph.rules, entities));
  }
  if (flags.dataset.empty()) {
    RULECOV_ASSIGN_OR_RETURN(graph.dataset, client.Upload(std::move(triples)));
  }
  return graph;
}

enum class MeasureColumn : uint8_t {
  kSupport,
  kBodySize,
  kPcaBodySize,
  kHeadCoverage,
  kConfidence,
  kPcaConfidence,
  kRule,
  kState,
};

Cell ExactCell(const ExactMeasures& exact, MeasureColumn column) {
  switch (column) {
    case MeasureColumn::kSupport:
      return exact.support;
    case MeasureColumn::kBodySize:
      return exact.body_size;
    case MeasureColumn::kPcaBodySize:
      return exact.pca_body_size;
    case MeasureColumn::kHeadCoverage:
      return exact.head_coverage();
    case MeasureColumn::kConfidence:
      return exact.confidence();
    case MeasureColumn::kPcaConfidence:
      return exact.pca_confidence();
    default:
      return std::string("exact");
  }
}

absl::Status PrintMeasures(const RuleFile& rules, const BatchMeasures& measures, uint64_t cap,
                           Format format) {
  std::vector columns{"support",    "body_size",      "pca_body_size", "head_coverage",
                      "confidence", "pca_confidence", "rule"};
  // In JSON a missing count is null, which does not say why.
  if (format == Format::kJson) columns.push_back("state");
  const auto cell = [&](size_t row, size_t index) -> Cell {
    const auto column = static_cast<MeasureColumn>(index);
    const RuleMeasures& rule = measures.rules[row];
    if (column == MeasureColumn::kRule) return rules.origins[row].text;
    if (const auto* exact = std::get_if<ExactMeasures>(&rule)) return ExactCell(*exact, column);
    const bool stopped = std::get<Unmeasured>(rule) == Unmeasured::kStopped;
    if (column == MeasureColumn::kState) return std::string(stopped ? "stopped" : "unfinished");
    if (!stopped || format == Format::kJson) return kUnfinishedCell;
    return column == MeasureColumn::kBodySize ? absl::StrCat(">", cap) : "stopped";
  };
  return Print({columns, measures.rules.size(), cell}, format);
}

}  // namespace

absl::StatusOr<ExitCode> RunMeasure(const CommonFlags& common, const MeasureFlags& flags) {
  RULECOV_ASSIGN_OR_RETURN(const Client client, Connect(common.connection));
  const Stopwatch loading;
  RULECOV_ASSIGN_OR_RETURN(const LoadedGraph graph, LoadGraph(client, common.task, flags));
  RunSummary run{.rules = graph.rules.batch.size(),
                 .time_limit = flags.settings.time_limit,
                 .load_seconds = loading.seconds()};
  BatchMeasures measures(run.rules);
  {
    Progress progress("measuring", run.rules);
    const Stopwatch measuring;
    const auto gather = [&](const v1::MeasureResponse& chunk) {
      measures.Add(chunk);
      progress.Advance(chunk.patterns_size() + chunk.stopped_size() + chunk.unfinished_size());
      run.unfinished += chunk.unfinished_size();
      run.score_seconds = measuring.seconds();
      return absl::OkStatus();
    };
    RULECOV_RETURN_IF_ERROR(graph.rules.Locate(
        client.Measure(graph.dataset, graph.rules.batch, flags.settings, gather)));
  }
  size_t left_out = 0;
  if (flags.format) {
    RULECOV_RETURN_IF_ERROR(
        PrintMeasures(graph.rules, measures, flags.settings.cap.value_or(0), *flags.format));
  } else {
    RULECOV_ASSIGN_OR_RETURN(left_out, graph.anyburl.Print(graph.rules, measures));
  }
  run.backends = measures.backends;
  const ExitCode code = PrintSummary(run, flags.stats);
  return left_out > 0 ? kExitUnfinished : code;
}

}  // namespace rulecov
