#include "core/backend/backend.h"

#include <numeric>
#include <ranges>

#include "core/base/status_macros.h"

namespace rulecov {

uint64_t DefaultWorkBudget(const Dataset& dataset) {
  constexpr uint64_t kBaseWork = 5'000'000'000;
  constexpr uint64_t kWorkPerRow = 5'000;
  uint64_t rows = dataset.fact_count();
  for (const auto& [signature, examples] : dataset.examples()) rows += examples.size();
  return kBaseWork + kWorkPerRow * rows;
}

bool ScoreOptions::wants_bitsets() const {
  if (const auto* coverage = std::get_if<CoverageMode>(&mode)) return coverage->want_bitsets;
  const auto* questions = std::get_if<QuestionMode>(&mode);
  return questions != nullptr && questions->want_bitsets;
}

void ResultChunk::Append(ResultChunk&& other) {
  const auto take = [](auto& into, auto& from) {
    if (into.empty()) return into.swap(from);
    into.append_range(std::views::as_rvalue(from));
  };
  take(rules, other.rules);
  take(positives, other.positives);
  take(negatives, other.negatives);
  take(positive_bits, other.positive_bits);
  take(negative_bits, other.negative_bits);
  take(measures, other.measures);
  take(tuples, other.tuples);
  take(unfinished, other.unfinished);
  backend = other.backend;
}

absl::StatusOr<ResultChunk> ScoreAll(Backend& backend, std::shared_ptr<const CheckedBatch> batch,
                                     const ScoreOptions& options) {
  ResultChunk all;
  for (const auto job = backend.Start(std::move(batch), options); !job->done();) {
    RULECOV_ASSIGN_OR_RETURN(ResultChunk chunk, job->Next(absl::Seconds(1)));
    all.Append(std::move(chunk));
  }
  std::vector<size_t> order(all.rules.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](size_t i) { return all.rules[i]; });
  const auto arrange = [&]<typename T>(std::vector<T>& column) {
    std::vector<T> arranged(column.size());
    for (size_t i = 0; i < column.size(); ++i) arranged[i] = std::move(column[order[i]]);
    column.swap(arranged);
  };
  arrange(all.rules);
  arrange(all.positives);
  arrange(all.negatives);
  arrange(all.positive_bits);
  arrange(all.negative_bits);
  arrange(all.measures);
  arrange(all.tuples);
  std::ranges::sort(all.unfinished);
  return all;
}

}  // namespace rulecov
