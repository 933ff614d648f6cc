#include <algorithm>
#include <ranges>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/progress.h"
#include "core/base/status_macros.h"
#include "core/cpu/explain.h"

namespace rulecov {
namespace {

// Numbered from 0, in ascending order.
absl::StatusOr<std::vector<uint32_t>> ChooseRules(const ExplainFlags& flags,
                                                  const std::vector<absl::Duration>& times) {
  std::set<uint32_t> chosen;
  for (const uint32_t number : flags.rules) {
    if (number < 1 || number > times.size()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("--rule %d: the rules are numbered 1 to %d", number, times.size()));
    }
    chosen.insert(number - 1);
  }
  if (chosen.empty()) {
    auto order =
        std::views::iota(size_t{0}, times.size()) | std::ranges::to<std::vector<uint32_t>>();
    std::ranges::sort(order, std::greater(), [&](uint32_t rule) { return times[rule]; });
    chosen.insert_range(order | std::views::take(flags.slowest));
  }
  return std::vector(chosen.begin(), chosen.end());
}

std::string Micros(absl::Duration time) {
  return absl::StrFormat("%.1f µs", absl::ToDoubleMicroseconds(time));
}

absl::Duration Total(std::span<const absl::Duration> times) {
  return std::ranges::fold_left(times, absl::ZeroDuration(), std::plus());
}

std::string Overview(std::vector<absl::Duration> times) {
  std::ranges::sort(times);
  const absl::Duration total = Total(times);
  const absl::Duration slow = Total(std::span(times).last((times.size() + 99) / 100));
  return absl::StrFormat(
      "%d rules in %s on one core; the median takes %s, and the slowest 1%% take %.0f%%\n",
      times.size(), Micros(total), Micros(times[times.size() / 2]),
      100 * absl::FDivDuration(slow, total));
}

std::string Describe(const Explanation& explanation, const RuleOrigin& origin,
                     absl::Duration time) {
  std::string text = absl::StrFormat(
      "\nrule %d: %s\n  %s in %s; bitmaps from other rules: %d\n", explanation.rule + 1,
      Printable(origin.text),
      explanation.finished ? absl::StrFormat("%d positives, %d negatives", explanation.positives,
                                             explanation.negatives)
                           : "unfinished",
      Micros(time), explanation.shared);
  for (const ExplainedStep& step : explanation.steps) {
    absl::StrAppendFormat(&text, "%16s  %s\n", Micros(step.time), Printable(step.text));
  }
  return text;
}

}  // namespace

absl::StatusOr<ExitCode> RunExplain(const TaskFiles& task, const ExplainFlags& flags) {
  std::string text;
  {
    const Progress progress("explaining", 0);
    RULECOV_ASSIGN_OR_RETURN(const auto data, ReadTaskData(task));
    RULECOV_ASSIGN_OR_RETURN(RuleFile rules, ReadTaskRules(task));
    RULECOV_ASSIGN_OR_RETURN(auto dataset, Dataset::Build(std::move(*data)));
    const auto batch = CheckedBatch::Check(std::move(rules.batch), std::move(dataset));
    RULECOV_RETURN_IF_ERROR(rules.Locate(batch.status()));

    const std::vector<absl::Duration> times = TimeRules(**batch, flags.work_budget);
    RULECOV_ASSIGN_OR_RETURN(const std::vector<uint32_t> chosen, ChooseRules(flags, times));
    text = Overview(times);
    for (const Explanation& each : Explain(**batch, flags.work_budget, chosen)) {
      text += Describe(each, rules.origins[each.rule], times[each.rule]);
    }
  }
  RULECOV_RETURN_IF_ERROR(PrintText(text));
  return kExitSuccess;
}

}  // namespace rulecov
