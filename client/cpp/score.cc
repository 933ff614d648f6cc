#include <algorithm>

#include "client/cpp/batch_run.h"
#include "client/cpp/batch_slicer.h"
#include "proto/wire/batch.h"
#include "proto/wire/protocol.h"

namespace rulecov {
namespace {

constexpr size_t kPieceBytes = 4 << 20;

size_t PatternsPerPiece(size_t patterns, size_t bytes) {
  return patterns * kPieceBytes / (bytes + 1) + 1;
}

template <typename Rpc>
absl::Status RunBatch(const Client& client, const DatasetHandle& dataset, const FlatBatch& batch,
                      const typename Rpc::Settings& settings, typename BatchRun<Rpc>::Sink sink) {
  // Most batches travel whole, and need no slicer.
  std::once_flag once;
  std::optional<BatchSlicer> slicer;
  const auto encode = [&](std::span<const uint32_t> patterns, typename Rpc::Request& request) {
    std::optional<FlatBatch> slice;
    if (patterns.size() < batch.size()) {
      std::call_once(once, [&] { slicer.emplace(batch); });
      slice = slicer->Slice(patterns);
      if (!slice) return false;
    }
    EncodeBatch(slice ? *slice : batch, *request.mutable_batch());
    return true;
  };
  const PatternSource<typename Rpc::Request> source{
      batch.size(), PatternsPerPiece(batch.size(), ArrayBytes(batch)), encode};
  return BatchRun<Rpc>(client, dataset, source, settings, sink).Run();
}

template <typename Rpc>
absl::Status RunBatch(const Client& client, const DatasetHandle& dataset,
                      std::span<const std::string> rules, const typename Rpc::Settings& settings,
                      typename BatchRun<Rpc>::Sink sink) {
  // The server holds parsed text in about this many times its size.
  constexpr size_t kTextWeight = 8;
  size_t bytes = 0;
  for (const std::string& rule : rules) bytes += kTextWeight * rule.size();
  const auto encode = [&](std::span<const uint32_t> patterns, typename Rpc::Request& request) {
    for (const uint32_t pattern : patterns) request.add_rules(rules[pattern]);
    return true;
  };
  const PatternSource<typename Rpc::Request> source{
      rules.size(), std::min<size_t>(PatternsPerPiece(rules.size(), bytes), kMaxTextRules), encode};
  return BatchRun<Rpc>(client, dataset, source, settings, sink).Run();
}

}  // namespace

absl::Status Client::Score(const DatasetHandle& dataset, const FlatBatch& batch,
                           const ScoreSettings& settings, ResultSink sink) const {
  return RunBatch<ScoreRpc>(*this, dataset, batch, settings, sink);
}

absl::Status Client::Score(const DatasetHandle& dataset, std::span<const std::string> rules,
                           const ScoreSettings& settings, ResultSink sink) const {
  return RunBatch<ScoreRpc>(*this, dataset, rules, settings, sink);
}

absl::Status Client::Measure(const DatasetHandle& dataset, const FlatBatch& batch,
                             const MeasureSettings& settings, MeasureSink sink) const {
  return RunBatch<MeasureRpc>(*this, dataset, batch, settings, sink);
}

absl::Status Client::Measure(const DatasetHandle& dataset, std::span<const std::string> rules,
                             const MeasureSettings& settings, MeasureSink sink) const {
  return RunBatch<MeasureRpc>(*this, dataset, rules, settings, sink);
}

}  // namespace rulecov
