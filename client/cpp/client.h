#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cpp/measures.h"
#include "client/cpp/scores.h"
#include "client/cpp/transport.h"
#include "client/cpp/upload_parts.h"
#include "core/base/refusal.h"
#include "core/base/source.h"
#include "core/rule/flat_batch.h"
#include "core/rule/search_space.h"
#include "rulecov/v1/service.pb.h"

namespace rulecov {

struct RetryOptions {
  // How long Connect tries to resolve the names and reach a server.
  absl::Duration connect_for = absl::Seconds(3);
  // How long any other operation is retried while servers are busy or away and nothing arrives.
  absl::Duration retry_for = absl::Seconds(60);
};

// Either fails an operation, and frees the server's work.
struct Cancellation {
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;
};

// Names a dataset. With its source, the client uploads it again wherever it is missing.
struct DatasetHandle {
  std::string id;
  std::shared_ptr<const DataSource> source;
  std::shared_ptr<const ReadyParts> parts;  // What follows the source, if anything.
  v1::Dataset description;                  // As Upload received it.
};

struct ScoreSettings {
  bool want_bitsets = false;
  bool want_lengths = false;  // Scores::Top needs them.
  // Work per pattern, in about nanoseconds of one core; 0 leaves it to the server.
  uint64_t work_budget = 0;
  // Patterns not answered within this are unfinished, even if a busy server never took them.
  absl::Duration time_limit = absl::InfiniteDuration();
  // Example sets that take the place of the dataset's.
  const DataSource* examples = nullptr;
  const ReadyParts* example_parts = nullptr;  // What follows `examples`, if anything.

  // As in Cancellation.
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;

  // How many calls at a time share a large batch; 0 leaves it to the number of replicas.
  size_t spread = 0;
};

struct SearchSettings {
  SearchSpace space;
  Ranking ranking;
  // Either cuts the search short, and the answer says so.
  std::optional<uint64_t> max_patterns;
  absl::Duration time_limit = absl::InfiniteDuration();

  // As in ScoreSettings.
  uint64_t work_budget = 0;
  absl::Time deadline = absl::InfiniteFuture();
  std::stop_token stop;
};

// Receives results, numbered as in the whole batch, each exactly once. It is never called twice at
// the same time. An error ends the operation.
using ResultSink = absl::FunctionRef<absl::Status(const v1::ScoreResponse& chunk)>;
using MeasureSink = absl::FunctionRef<absl::Status(const v1::MeasureResponse& chunk)>;
using SearchSink = absl::FunctionRef<absl::Status(const v1::SearchResponse& state)>;

// Calls a rulecov service. It cuts large uploads and batches into messages, spreads a batch over
// the replicas, and resumes after overload, restarts and evictions. RefusalOf gives the reason and
// place of an error. Thread-safe.
class Client {
 public:
  // Returns once every name has resolved and a server has answered.
  static absl::StatusOr<Client> Connect(const ChannelOptions& channel,
                                        const RetryOptions& retry = {}, Resolver resolve = Resolve,
                                        const Cancellation& cancellation = {});
  static absl::StatusOr<Client> Connect(std::unique_ptr<Transport> transport,
                                        const RetryOptions& retry = {},
                                        const Cancellation& cancellation = {});

  // As of connecting.
  const v1::ServerInfo& server_info() const { return server_info_; }

  absl::StatusOr<DatasetHandle> Upload(std::shared_ptr<const DataSource> source,
                                       std::shared_ptr<const ReadyParts> parts = nullptr,
                                       const Cancellation& cancellation = {}) const;

  // With several replicas, each of these asks one of them.
  absl::StatusOr<v1::ServerInfo> GetServerInfo(const Cancellation& cancellation = {}) const;
  absl::StatusOr<v1::Dataset> GetDataset(const std::string& id,
                                         const Cancellation& cancellation = {}) const;
  absl::StatusOr<std::vector<v1::Dataset>> ListDatasets(
      const Cancellation& cancellation = {}) const;
  absl::StatusOr<v1::DescribeLayoutResponse> DescribeLayout(
      const v1::DescribeLayoutRequest& request, const Cancellation& cancellation = {}) const;

  // Asks each address, even after one has failed. It is NOT_FOUND only if none held the dataset.
  absl::Status DeleteDataset(const std::string& id, const Cancellation& cancellation = {}) const;

  // A large batch travels in pieces, so some results may precede the refusal of a pattern.
  absl::Status Score(const DatasetHandle& dataset, const FlatBatch& batch,
                     const ScoreSettings& settings, ResultSink sink) const;
  // One Prolog rule per string.
  absl::Status Score(const DatasetHandle& dataset, std::span<const std::string> rules,
                     const ScoreSettings& settings, ResultSink sink) const;

  // Scores either form of batch, and gathers the results.
  template <typename Patterns>
  absl::StatusOr<Scores> ScoreAll(const DatasetHandle& dataset, const Patterns& patterns,
                                  const ScoreSettings& settings = {}) const {
    Scores scores(patterns.size());
    absl::Status status = Score(dataset, patterns, settings, [&](const auto& chunk) {
      scores.Add(chunk);
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return scores;
  }

  // The same three, for what rules predict on a knowledge graph.
  absl::Status Measure(const DatasetHandle& dataset, const FlatBatch& batch,
                       const MeasureSettings& settings, MeasureSink sink) const;
  absl::Status Measure(const DatasetHandle& dataset, std::span<const std::string> rules,
                       const MeasureSettings& settings, MeasureSink sink) const;
  template <typename Patterns>
  absl::StatusOr<BatchMeasures> MeasureAll(const DatasetHandle& dataset, const Patterns& patterns,
                                           const MeasureSettings& settings = {}) const {
    BatchMeasures measures(patterns.size());
    absl::Status status = Measure(dataset, patterns, settings, [&](const auto& chunk) {
      measures.Add(chunk);
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return measures;
  }

  // Finds the best single rules. Each state before the answer goes to `on_progress`, whose error
  // ends the search.
  absl::StatusOr<v1::SearchResponse> Search(
      const DatasetHandle& dataset, const SearchSettings& settings,
      SearchSink on_progress = [](const auto& /*state*/) { return absl::OkStatus(); }) const;

  // For calls that this class has no method for.
  Transport& transport() const { return *transport_; }
  const RetryOptions& retry_options() const { return retry_; }

 private:
  Client(std::unique_ptr<Transport> transport, const RetryOptions& retry)
      : transport_(std::move(transport)), retry_(retry) {}

  template <typename Response, typename Request>
  absl::StatusOr<Response> Ask(const char* method, const Request& request, absl::Duration patience,
                               const Cancellation& cancellation,
                               std::optional<int> address = {}) const;

  std::unique_ptr<Transport> transport_;
  RetryOptions retry_;
  v1::ServerInfo server_info_;
};

}  // namespace rulecov
