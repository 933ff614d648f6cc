#include <algorithm>
#include <set>

#include "absl/strings/escaping.h"
#include "client/cli/commands.h"
#include "client/cli/messages.h"
#include "client/cli/progress.h"
#include "client/cli/ranked_output.h"
#include "client/cli/summary.h"
#include "core/base/status_macros.h"
#include "proto/wire/search.h"

namespace rulecov {
namespace {

struct LoadedTask {
  RuleFile rules;
  DatasetHandle dataset;
  std::shared_ptr<const DataSource> own_examples;
  std::vector<Signature> unused_example_sets;
};

// A mistyped example forms a set of its own, and would be missing from every count.
std::vector<Signature> UnusedExampleSets(const DataSource& data, const FlatBatch& batch) {
  std::set<std::pair<uint32_t, uint32_t>> heads;
  for (size_t i = 0; i < batch.size(); ++i)
    heads.insert({batch.head_slots[i], batch.head_arities[i]});
  std::set<Signature> used;
  for (const auto& [slot, arity] : heads) used.insert({batch.head_names[slot], arity});
  std::vector<Signature> unused;
  for (const auto& [head, examples] : data.examples) {
    if (!head.name.empty() && !used.contains(head)) unused.push_back(head);
  }
  return unused;
}

absl::StatusOr<LoadedTask> LoadTask(const Client& client, const TaskFiles& files,
                                    const std::string& dataset_id) {
  const Progress progress("loading", 0);
  LoadedTask task;
  RULECOV_ASSIGN_OR_RETURN(auto data, ReadTaskData(files));
  RULECOV_ASSIGN_OR_RETURN(task.rules, ReadTaskRules(files));
  task.unused_example_sets = UnusedExampleSets(*data, task.rules.batch);
  if (dataset_id.empty()) {
    RULECOV_ASSIGN_OR_RETURN(task.dataset, client.Upload(std::move(data)));
  } else {
    task.dataset.id = dataset_id;
    if (!files.examples.empty()) task.own_examples = std::move(data);
  }
  return task;
}

absl::Status PrintScores(const RuleFile& rules, const Scores& scores, bool bitsets, Format format) {
  enum Column : uint8_t { kPositives, kNegatives, kRule, kPositiveBits, kNegativeBits };
  std::vector columns{"positives", "negatives", "rule"};
  if (bitsets) columns.insert(columns.end(), {"positive_bits", "negative_bits"});
  const size_t shared_columns = columns.size();
  // A null count is easy to overlook, so JSON says it outright.
  if (format == Format::kJson) columns.push_back("unfinished");

  const auto cell = [&](size_t row, size_t column) -> Cell {
    const std::optional<Counts>& counts = scores.counts[row];
    if (column == kRule) return rules.origins[row].text;
    if (column == shared_columns) return !counts.has_value();
    if (!counts) return kUnfinishedCell;
    if (column == kPositives) return counts->positives;
    if (column == kNegatives) return counts->negatives;
    return absl::BytesToHexString(column == kPositiveBits ? scores.positive_bits[row]
                                                          : scores.negative_bits[row]);
  };
  return Print({columns, scores.counts.size(), cell}, format);
}

absl::Status PrintTop(const RuleFile& rules, const Scores& scores, const Ranking& ranking,
                      Format format) {
  google::protobuf::RepeatedPtrField<v1::RankedRule> top;
  for (const Ranked<uint32_t>& entry : scores.Top(ranking)) {
    AppendRanked({rules.origins[entry.rule].text, entry.merit, entry.runner_up, entry.ties}, top);
  }
  return PrintRanked(top, format);
}

}  // namespace

absl::StatusOr<ExitCode> RunScore(const CommonFlags& common, const ScoreFlags& flags) {
  RULECOV_ASSIGN_OR_RETURN(const Client client, Connect(common.connection));
  const Stopwatch loading;
  RULECOV_ASSIGN_OR_RETURN(const LoadedTask task, LoadTask(client, common.task, flags.dataset));
  const double load_seconds = loading.seconds();

  ScoreSettings settings = flags.settings;
  settings.examples = task.own_examples.get();
  const size_t size = task.rules.batch.size();
  Scores scores(size);
  double score_seconds = 0;
  {
    Progress progress("scoring", size);
    const Stopwatch scoring;
    RULECOV_RETURN_IF_ERROR(task.rules.Locate(
        client.Score(task.dataset, task.rules.batch, settings, [&](const v1::ScoreResponse& chunk) {
          scores.Add(chunk);
          progress.Advance(chunk.patterns_size() + chunk.unfinished_size());
          score_seconds = scoring.seconds();
          return absl::OkStatus();
        })));
  }
  RULECOV_RETURN_IF_ERROR(
      settings.want_lengths
          ? PrintTop(task.rules, scores, flags.ranking, common.format)
          : PrintScores(task.rules, scores, settings.want_bitsets, common.format));

  for (const Signature& head : task.unused_example_sets) {
    PrintToStderr("rulecov: no rule has the head {}, so its examples are in no count\n",
                  Printable(head.ToString()));
  }
  const size_t unfinished = std::ranges::count(scores.counts, std::optional<Counts>());
  return PrintSummary(
      {size, unfinished, settings.time_limit, scores.backends, load_seconds, score_seconds},
      flags.stats);
}

}  // namespace rulecov
