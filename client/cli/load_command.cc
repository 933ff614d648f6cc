#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>
#include <thread>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/progress.h"
#include "client/cpp/batch_slicer.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

using LoadClock = std::chrono::steady_clock;

// A batch, and what this process's own CPU back end answers.
struct Probe {
  FlatBatch batch;
  std::vector<std::optional<Counts>> answer;
};

// Windows of consecutive rules, spread evenly over the file.
absl::StatusOr<std::vector<Probe>> MakeProbes(const std::shared_ptr<const DataSource>& data,
                                              const RuleFile& rules, size_t batch_size) {
  RULECOV_ASSIGN_OR_RETURN(const Client local, Connect({.service{BackendChoice::kCpu}}));
  RULECOV_ASSIGN_OR_RETURN(const DatasetHandle dataset, local.Upload(data));
  const absl::StatusOr<Scores> all = local.ScoreAll(dataset, rules.batch);
  if (!all.ok()) return rules.Locate(all.status());
  if (std::ranges::contains(all->counts, std::optional<Counts>())) {
    return absl::InvalidArgumentError("some rules do not finish, so answers cannot be checked");
  }
  constexpr size_t kMostProbes = 256;
  const size_t total = rules.batch.size();
  const size_t size = batch_size == 0 ? total : batch_size;
  std::vector<Probe> probes(std::clamp<size_t>(total / size, 1, kMostProbes));
  const BatchSlicer slicer(rules.batch);
  for (size_t i = 0; i < probes.size(); ++i) {
    std::vector<uint32_t> patterns(size);
    for (size_t j = 0; j < size; ++j) {
      patterns[j] = (i * total / probes.size() + j) % total;
      probes[i].answer.push_back(all->counts[patterns[j]]);
    }
    probes[i].batch = *slicer.Slice(patterns);
  }
  return probes;
}

struct Tally {
  std::vector<float> exact_ms;
  std::vector<float> refused_ms;
  uint64_t wrong = 0;   // A count that differs, or a result that is missing or repeated.
  uint64_t failed = 0;  // Any error but a refusal for overload.
  absl::Status first_failure;

  void Merge(const Tally& other) {
    exact_ms.append_range(other.exact_ms);
    refused_ms.append_range(other.refused_ms);
    wrong += other.wrong;
    failed += other.failed;
    first_failure.Update(other.first_failure);
  }
};

class LoadRun {
 public:
  LoadRun(const LoadFlags& flags, const DatasetHandle& dataset, std::span<const Probe> probes)
      : flags_(flags), dataset_(dataset), probes_(probes) {}

  void RunClient(const Client& client, Tally& tally) {
    const LoadClock::time_point end = start_ + absl::ToChronoNanoseconds(flags_.duration);
    while (true) {
      const uint64_t ticket = next_ticket_++;
      const LoadClock::time_point due = DueTime(ticket);
      if (std::max(due, LoadClock::now()) >= end) return;
      std::this_thread::sleep_until(due);
      Send(client, probes_[ticket % probes_.size()], due, tally);
    }
  }

  double seconds() const {
    return std::chrono::duration<double>(LoadClock::now() - start_).count();
  }

 private:
  // In an open loop, latency counts from here even if every client was busy then.
  LoadClock::time_point DueTime(uint64_t ticket) const {
    if (flags_.rate == 0) return LoadClock::now();
    return start_ + absl::ToChronoNanoseconds(std::min(
                        absl::Seconds(static_cast<double>(ticket) / flags_.rate), flags_.duration));
  }

  void Send(const Client& client, const Probe& probe, LoadClock::time_point due,
            Tally& tally) const {
    Scores scores(probe.batch.size());
    size_t results = 0;
    const absl::Status status =
        client.Score(dataset_, probe.batch, {}, [&](const v1::ScoreResponse& chunk) {
          scores.Add(chunk);
          results += chunk.patterns_size() + chunk.unfinished_size();
          return absl::OkStatus();
        });
    const float ms = std::chrono::duration<float, std::milli>(LoadClock::now() - due).count();
    if (absl::IsResourceExhausted(status)) {
      tally.refused_ms.push_back(ms);
    } else if (!status.ok()) {
      ++tally.failed;
      tally.first_failure.Update(status);
    } else if (results != probe.answer.size() || scores.counts != probe.answer) {
      ++tally.wrong;
    } else {
      tally.exact_ms.push_back(ms);
    }
  }

  const LoadFlags& flags_;
  const DatasetHandle& dataset_;
  const std::span<const Probe> probes_;
  const LoadClock::time_point start_ = LoadClock::now();
  std::atomic<uint64_t> next_ticket_ = 0;
};

double Percentile(std::vector<float>& values, double fraction) {
  if (values.empty()) return 0;
  const auto rank =
      static_cast<ptrdiff_t>(std::ceil(fraction * static_cast<double>(values.size())));
  std::ranges::nth_element(values, values.begin() + rank - 1);
  return std::round(values[rank - 1] * 1000.0) / 1000;
}

absl::Status PrintTally(Tally& tally, double seconds, size_t batch_size, Format format) {
  const uint64_t exact = tally.exact_ms.size();
  const uint64_t refused = tally.refused_ms.size();
  const auto rate = [&](uint64_t count) { return static_cast<double>(count) / seconds; };
  const std::vector<std::pair<const char*, Cell>> figures{
      {"seconds", seconds},
      {"sent", exact + refused + tally.wrong + tally.failed},
      {"exact", exact},
      {"refused", refused},
      {"wrong", tally.wrong},
      {"failed", tally.failed},
      {"batches_per_second", rate(exact)},
      {"rules_per_second", static_cast<uint64_t>(rate(exact * batch_size))},
      {"p50_ms", Percentile(tally.exact_ms, 0.5)},
      {"p90_ms", Percentile(tally.exact_ms, 0.9)},
      {"p99_ms", Percentile(tally.exact_ms, 0.99)},
      {"max_ms", Percentile(tally.exact_ms, 1)},
      {"refusal_p50_ms", Percentile(tally.refused_ms, 0.5)},
      {"refusal_p99_ms", Percentile(tally.refused_ms, 0.99)}};
  if (format == Format::kTable) {
    const auto cell = [&](size_t row, size_t column) {
      return column == 0 ? Cell(std::string(figures[row].first)) : figures[row].second;
    };
    return Print({{"figure", "value"}, figures.size(), cell}, format);
  }
  const auto names = figures | std::views::keys | std::ranges::to<std::vector>();
  return Print({names, 1, [&](size_t, size_t column) { return figures[column].second; }}, format);
}

absl::StatusOr<std::vector<Client>> ConnectClients(ConnectionFlags connection,
                                                   const LoadFlags& flags) {
  // An open loop offers a fixed rate, which retries would add to.
  if (flags.rate > 0) connection.retry.retry_for = absl::ZeroDuration();
  std::vector<Client> clients;
  while (std::ssize(clients) < flags.clients) {
    RULECOV_ASSIGN_OR_RETURN(Client client, Connect(connection));
    clients.push_back(std::move(client));
  }
  return clients;
}

}  // namespace

absl::StatusOr<ExitCode> RunLoad(const CommonFlags& common, const LoadFlags& flags) {
  RULECOV_ASSIGN_OR_RETURN(const auto data, ReadTaskData(common.task));
  RULECOV_ASSIGN_OR_RETURN(const RuleFile rules, ReadTaskRules(common.task));
  RULECOV_ASSIGN_OR_RETURN(const auto probes, MakeProbes(data, rules, flags.batch_size));
  RULECOV_ASSIGN_OR_RETURN(const auto clients, ConnectClients(common.connection, flags));
  RULECOV_ASSIGN_OR_RETURN(const DatasetHandle dataset, clients.front().Upload(data));

  std::vector<Tally> tallies(clients.size());
  LoadRun run(flags, dataset, probes);
  {
    const Progress progress("sending load", 0);
    std::vector<std::jthread> threads(clients.size());
    for (size_t i = 0; i < clients.size(); ++i) {
      threads[i] = std::jthread([&, i] { run.RunClient(clients[i], tallies[i]); });
    }
  }
  const double seconds = run.seconds();
  Tally total;
  for (const Tally& tally : tallies) total.Merge(tally);
  RULECOV_RETURN_IF_ERROR(PrintTally(total, seconds, probes.front().batch.size(), common.format));
  if (total.wrong > 0) {
    return absl::DataLossError(absl::StrFormat("%d batches had a wrong answer", total.wrong));
  }
  RULECOV_RETURN_IF_ERROR(total.first_failure);
  return kExitSuccess;
}

}  // namespace rulecov
