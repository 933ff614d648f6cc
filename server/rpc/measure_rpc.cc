#include <ranges>

#include "rulecov/v1/measure.pb.h"
#include "server/rpc/handlers.h"
#include "server/rpc/patterns.h"
#include "server/rpc/result_stream.h"
#include "server/upload/datasets.h"

namespace rulecov {
namespace {

constexpr size_t kMeasureBytesPerRule = 44;

// Where no value is an integer, digits in a rule can only mean the symbol.
RuleDialect DialectFor(const Dictionary& values) {
  return values.symbols().size() == values.size() ? RuleDialect::kGraph : RuleDialect::kProlog;
}

size_t AppendMeasures(const ResultChunk& chunk, v1::MeasureResponse& response) {
  for (const auto [rule, measures] : std::views::zip(chunk.rules, chunk.measures)) {
    if (measures.stopped) {
      response.add_stopped(rule);
      continue;
    }
    response.add_patterns(rule);
    response.add_supports(measures.support);
    response.add_body_sizes(measures.body_size);
    response.add_pca_body_sizes(measures.pca_body_size);
    response.add_head_sizes(measures.head_size);
  }
  response.mutable_unfinished()->Add(chunk.unfinished.begin(), chunk.unfinished.end());
  return (chunk.rules.size() + chunk.unfinished.size()) * kMeasureBytesPerRule;
}

}  // namespace

absl::Status HandleMeasure(Call& call) {
  v1::MeasureRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  RULECOV_ASSIGN_OR_RETURN(const Catalog::Lease lease,
                           LeaseDataset<v1::MeasureResponse>(call, request));
  Reservation batch_memory(call.memory(), MemoryUse::kRequests);
  Reservation reply_memory(call.memory(), MemoryUse::kReplies);
  ScoreOptions options = call.AdoptLimits(request, call.arrived());
  options.mode =
      MeasureMode{request.object_identity(), request.has_cap() ? request.cap() : UINT64_MAX};
  const auto start = [&]() -> absl::StatusOr<std::unique_ptr<ScoreJob>> {
    RULECOV_ASSIGN_OR_RETURN(FlatBatch flat,
                             ReadPatterns(request.batch(), request.rules(), batch_memory,
                                          DialectFor(lease->dataset->dictionary())));
    call.Discard(request);
    RULECOV_ASSIGN_OR_RETURN(auto batch,
                             CheckedBatch::CheckForMeasures(std::move(flat), lease->dataset));
    RULECOV_RETURN_IF_ERROR(batch_memory.Grow(batch->size() * kJobBytesPerRule));
    // As a chunk, as a message, and encoded.
    RULECOV_RETURN_IF_ERROR(reply_memory.Grow(3 * batch->size() * kMeasureBytesPerRule));
    return call.service().backend().Start(std::move(batch), options);
  };
  return StreamResults<v1::MeasureResponse>(call, start, AppendMeasures);
}

}  // namespace rulecov
