#include <span>

#include "client/python/binding/bindings.h"
#include "core/base/mutex.h"
#include "core/base/status_macros.h"
#include "proto/wire/batch.h"
#include "proto/wire/search.h"

namespace rulecov::python {
namespace {

// An encoded FlatBatch, or text.
using Rules = std::variant<nb::bytes, std::vector<std::string>>;

// The fields of `rulecov.options.Limits`.
struct Limits {
  explicit Limits(const nb::tuple& limits)
      : work_budget(nb::cast<uint64_t>(limits[0])),
        time_limit(absl::Seconds(nb::cast<double>(limits[1]))),
        timeout(nb::cast<double>(limits[2])),
        spread(nb::cast<size_t>(limits[3])) {}

  template <typename Settings>
  Settings Apply(Settings settings, const Cancellation& cancellation) const {
    settings.work_budget = work_budget;
    settings.time_limit = time_limit;
    settings.deadline = cancellation.deadline;
    settings.stop = cancellation.stop;
    if constexpr (requires { settings.spread; }) settings.spread = spread;
    return settings;
  }

  uint64_t work_budget;
  absl::Duration time_limit;
  double timeout;
  size_t spread;
};

// Scores or measures. Unlike the service, it takes an empty batch.
template <typename Results, typename Settings>
Results RunRules(const BoundDataset& dataset, const Rules& rules, const Settings& wanted,
                 const Limits& limits) {
  const auto* texts = std::get_if<std::vector<std::string>>(&rules);
  const std::string_view flat = texts != nullptr ? "" : BytesIn(std::get<nb::bytes>(rules));
  return dataset.connection->Call(
      limits.timeout,
      [&](const Client& client, const Cancellation& until) -> absl::StatusOr<Results> {
        const auto run = [&](const auto& batch) -> absl::StatusOr<Results> {
          if (batch.size() == 0) return Results(0);
          if constexpr (std::same_as<Results, Scores>) {
            return client.ScoreAll(dataset.handle, batch, limits.Apply(wanted, until));
          } else {
            return client.MeasureAll(dataset.handle, batch, limits.Apply(wanted, until));
          }
        };
        if (texts != nullptr) return run(*texts);
        RULECOV_ASSIGN_OR_RETURN(const FlatBatch batch, DecodeBatch(Decoded<v1::FlatBatch>(flat)));
        return run(batch);
      });
}

nb::tuple Score(const BoundDataset& dataset, const Rules& rules, bool bitsets,
                std::optional<const Source*> examples, const nb::tuple& limits) {
  ScoreSettings settings{.want_bitsets = bitsets};
  if (examples) {
    settings.examples = (*examples)->data.get();
    settings.example_parts = (*examples)->parts.get();
  }
  auto scores = RunRules<Scores>(dataset, rules, settings, Limits(limits));
  const size_t size = scores.counts.size();
  std::vector<uint64_t> table(3 * size);
  for (size_t rule = 0; rule < size; ++rule) {
    const Counts counts = scores.counts[rule].value_or(Counts());
    table[rule] = scores.counts[rule] ? 1 : 0;
    table[size + rule] = counts.positives;
    table[2 * size + rule] = counts.negatives;
  }
  nb::list bits;
  for (std::vector<std::string>* side : {&scores.positive_bits, &scores.negative_bits}) {
    side->resize(bitsets ? size : 0);
    // Each is freed once it is copied, as together they may be large.
    for (std::string& bitset : *side) bits.append(ToBytes(std::string(std::move(bitset))));
  }
  return nb::make_tuple(nb::bytearray(table.data(), std::span(table).size_bytes()), bits,
                        std::vector(scores.backends.begin(), scores.backends.end()));
}

nb::tuple Top(const BoundDataset& dataset, const Rules& rules, const nb::bytes& message,
              const nb::tuple& limits) {
  const Ranking ranking = ValueOrThrow(DecodeRanking(Decoded<v1::Ranking>(BytesIn(message))));
  const auto scores =
      RunRules<Scores>(dataset, rules, ScoreSettings{.want_lengths = true}, Limits(limits));
  const auto unfinished = std::ranges::find(scores.counts, std::optional<Counts>());
  if (unfinished != scores.counts.end()) {
    throw StatusError(
        Refuse({"UNFINISHED"}, "rule " + std::to_string(unfinished - scores.counts.begin()) +
                                   " cannot be ranked: raise work_budget"));
  }
  v1::SearchResponse list;
  nb::list positions;
  for (const Ranked<uint32_t>& each : WithoutGil([&] { return scores.Top(ranking); })) {
    AppendRanked({"", each.merit, each.runner_up, each.ties}, *list.mutable_best());
    positions.append(each.rule);
  }
  return nb::make_tuple(Encoded(list), positions);
}

nb::list Measure(const BoundDataset& dataset, const Rules& rules, bool object_identity,
                 std::optional<uint64_t> cap, const nb::tuple& limits) {
  const auto measures = RunRules<BatchMeasures>(
      dataset, rules, MeasureSettings{object_identity, cap}, Limits(limits));
  const nb::str exact("exact");
  nb::list rows;
  for (const RuleMeasures& rule : measures.rules) {
    if (const auto* found = std::get_if<ExactMeasures>(&rule)) {
      rows.append(nb::make_tuple(exact, found->support, found->body_size, found->pca_body_size,
                                 found->head_size));
    } else {
      rows.append(nb::make_tuple(
          std::get<Unmeasured>(rule) == Unmeasured::kStopped ? "stopped" : "unfinished"));
    }
  }
  return rows;
}

nb::bytes Search(const BoundDataset& dataset, const nb::bytes& message,
                 const nb::callable& on_progress, const nb::tuple& given_limits) {
  const auto request = Decoded<v1::SearchRequest>(BytesIn(message));
  SearchSettings settings{DecodeSpace(request.space()),
                          ValueOrThrow(DecodeRanking(request.ranking()))};
  if (request.has_max_patterns()) settings.max_patterns = request.max_patterns();
  const Limits limits(given_limits);
  // The latest state waits here, so that Python's function runs on the thread that passed it.
  Mutex mutex;
  std::optional<v1::SearchResponse> latest;
  const auto swap_latest = [&](std::optional<v1::SearchResponse> state) {
    const MutexLock lock(mutex);
    return std::exchange(latest, std::move(state));
  };
  const auto search = [&](const Client& client, const Cancellation& until) {
    return client.Search(dataset.handle, limits.Apply(settings, until), [&](const auto& state) {
      swap_latest(state);
      return absl::OkStatus();
    });
  };
  return Encoded(dataset.connection->Call(limits.timeout, search, [&] {
    if (const auto state = swap_latest(std::nullopt)) Notify(on_progress, Encoded(*state));
  }));
}

void Delete(const BoundDataset& dataset, double timeout) {
  dataset.connection->Call(
      timeout, [&](const Client& client, const Cancellation& until) -> absl::StatusOr<bool> {
        absl::Status status = client.DeleteDataset(dataset.handle.id, until);
        if (status.ok() || absl::IsNotFound(status)) return status.ok();
        return status;
      });
}

}  // namespace

void BindDataset(nb::module_& module) {
  nb::class_<BoundDataset>(module, "Dataset")
      .def("description",
           [](const BoundDataset& dataset) { return Encoded(dataset.handle.description); })
      .def("score", Score)
      .def("top", Top)
      .def("measure", Measure)
      .def("search", Search)
      .def("delete", Delete);
}

}  // namespace rulecov::python
