#include <algorithm>
#include <ranges>

#include "core/rule/ranking.h"
#include "rulecov/v1/score.pb.h"
#include "server/rpc/handlers.h"
#include "server/rpc/patterns.h"
#include "server/rpc/result_stream.h"
#include "server/upload/datasets.h"

namespace rulecov {
namespace {

constexpr size_t kReplyBytesPerRule = 36;

// The most that a call's unsent results take: as a chunk, as a message, and encoded.
size_t ReplyBytes(const CheckedBatch& batch, bool want_bitsets, int threads) {
  size_t all_bits = 0;
  size_t largest_bits = 0;
  for (size_t rule = 0; want_bitsets && rule < batch.size(); ++rule) {
    const size_t bytes = batch.examples(rule).size() / 8 + 2;
    all_bits += bytes;
    largest_bits = std::max(largest_bits, bytes);
  }
  return 3 * (batch.size() * kReplyBytesPerRule +
              std::min(all_bits, kFlushBytes + kBitsetBytesPerChunk + threads * largest_bits));
}

size_t AppendScores(const ResultChunk& chunk, v1::ScoreResponse& response) {
  response.mutable_patterns()->Add(chunk.rules.begin(), chunk.rules.end());
  response.mutable_positives()->Add(chunk.positives.begin(), chunk.positives.end());
  response.mutable_negatives()->Add(chunk.negatives.begin(), chunk.negatives.end());
  response.mutable_unfinished()->Add(chunk.unfinished.begin(), chunk.unfinished.end());
  size_t bytes = (chunk.rules.size() + chunk.unfinished.size()) * kReplyBytesPerRule;
  for (size_t i = 0; i < chunk.positive_bits.size(); ++i) {
    for (const std::string* bits : {&chunk.positive_bits[i], &chunk.negative_bits[i]}) {
      response.mutable_bits()->append(*bits);
      response.add_bit_lengths(bits->size());
      bytes += bits->size();
    }
  }
  return bytes;
}

void AppendLengths(const ResultChunk& chunk, const CheckedBatch& batch,
                   v1::ScoreResponse& response) {
  for (const auto [rule, positives, negatives] :
       std::views::zip(chunk.rules, chunk.positives, chunk.negatives)) {
    const uint64_t literals =
        batch.atom_count(rule) +
        std::ranges::count(batch.comparisons(rule), false, &Comparison::equal);
    response.add_lengths(
        Merit::Of(literals, positives, negatives, batch.examples(rule).positives()).length);
  }
}

}  // namespace

absl::Status HandleScore(Call& call) {
  v1::ScoreRequest request;
  RULECOV_RETURN_IF_ERROR(call.Read(request));
  RULECOV_ASSIGN_OR_RETURN(const Catalog::Lease lease,
                           LeaseDataset<v1::ScoreResponse>(call, request));
  Reservation batch_memory(call.memory(), MemoryUse::kRequests);
  Reservation reply_memory(call.memory(), MemoryUse::kReplies);
  const bool want_lengths = request.want_lengths();
  std::shared_ptr<const CheckedBatch> batch;
  ScoreOptions options = call.AdoptLimits(request, call.arrived());
  options.mode = CoverageMode{request.want_bitsets()};
  const auto start = [&]() -> absl::StatusOr<std::unique_ptr<ScoreJob>> {
    RULECOV_ASSIGN_OR_RETURN(FlatBatch flat,
                             ReadPatterns(request.batch(), request.rules(), batch_memory));
    RULECOV_ASSIGN_OR_RETURN(const auto examples,
                             ReadOwnExamples(request.examples(), batch_memory));
    call.Discard(request);
    RULECOV_ASSIGN_OR_RETURN(batch, CheckedBatch::Check(std::move(flat), lease->dataset,
                                                        examples ? &*examples : nullptr));
    RULECOV_RETURN_IF_ERROR(batch_memory.Grow(batch->size() * kJobBytesPerRule));
    RULECOV_RETURN_IF_ERROR(reply_memory.Grow(
        ReplyBytes(*batch, options.wants_bitsets(), call.service().limits().threads)));
    return call.service().backend().Start(batch, options);
  };
  return StreamResults<v1::ScoreResponse>(call, start, [&](const auto& chunk, auto& response) {
    if (want_lengths) AppendLengths(chunk, *batch, response);
    return AppendScores(chunk, response);
  });
}

}  // namespace rulecov
