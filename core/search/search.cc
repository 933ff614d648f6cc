#include "core/search/search.h"

#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"

namespace rulecov {

absl::StatusOr<std::unique_ptr<SearchJob>> SearchJob::Start(Backend& backend,
                                                            std::shared_ptr<const Dataset> dataset,
                                                            const SearchOptions& options) {
  if (options.ranking.top < 1 || options.ranking.top > SearchOptions::kMaxTop) {
    return Refuse(reason::kInvalidSearch,
                  absl::StrCat("a search returns 1 to ", SearchOptions::kMaxTop, " rules, not ",
                               options.ranking.top));
  }
  if (options.ranking.min_positives == 0) {
    return Refuse(reason::kInvalidSearch, "a search ranks only rules that cover a positive");
  }
  RULECOV_ASSIGN_OR_RETURN(auto vocabulary, search::Vocabulary::Of(options.space, *dataset));
  return std::unique_ptr<SearchJob>(
      new SearchJob(backend, std::move(dataset), std::move(vocabulary), options));
}

SearchJob::SearchJob(Backend& backend, std::shared_ptr<const Dataset> dataset,
                     search::Vocabulary vocabulary, const SearchOptions& options)
    : backend_(backend),
      dataset_(std::move(dataset)),
      vocabulary_(std::move(vocabulary)),
      options_(options),
      enumerator_(vocabulary_, options.ranking),
      report_{.missing_relations = vocabulary_.missing} {}

absl::Status SearchJob::Next(absl::Duration slice) {
  const ScoreOptions& limits = options_.scoring;
  const absl::Time end = absl::Now() + slice;
  absl::Time now = end - slice;
  do {
    if (limits.cancelled != nullptr && *limits.cancelled) {
      return absl::CancelledError("the request was cancelled");
    }
    if (scoring_ != nullptr) {
      RULECOV_RETURN_IF_ERROR(ScoreBatch(end - now));
    } else if (now >= limits.deadline) {
      report_.end = SearchEnd::kDeadline;
    } else if (enumerator_.Advance(options_.max_patterns - enumerator_.scored())) {
      RULECOV_RETURN_IF_ERROR(StartBatch());
    } else if (enumerator_.done()) {
      report_.end = report_.unfinished > 0 ? SearchEnd::kUnfinished : SearchEnd::kProvenBest;
    }
    now = absl::Now();
  } while (now < end && !done());
  return absl::OkStatus();
}

absl::Status SearchJob::StartBatch() {
  if (enumerator_.batch_is_new() && enumerator_.scored() >= options_.max_patterns) {
    report_.end = SearchEnd::kCap;
    return absl::OkStatus();
  }
  RULECOV_ASSIGN_OR_RETURN(auto batch, CheckedBatch::Check(enumerator_.Batch(), dataset_));
  scoring_ = backend_.Start(std::move(batch), options_.scoring);
  return absl::OkStatus();
}

absl::Status SearchJob::ScoreBatch(absl::Duration slice) {
  const absl::StatusOr<ResultChunk> next = scoring_->Next(slice);
  // A place in this batch would mean nothing to the caller.
  if (!next.ok()) return WithPlace(next.status(), {});
  const ResultChunk& chunk = *next;
  for (const auto [rule, positives, negatives] :
       std::views::zip(chunk.rules, chunk.positives, chunk.negatives)) {
    enumerator_.Record(rule, positives, negatives);
  }
  if (!chunk.rules.empty()) {
    report_.rules_by_backend[std::string(chunk.backend)] += chunk.rules.size();
  }
  if (enumerator_.batch_is_new() && absl::Now() < options_.scoring.deadline) {
    report_.unfinished += chunk.unfinished.size();
  }
  if (!scoring_->done()) return absl::OkStatus();
  scoring_.reset();
  enumerator_.FinishBatch();
  return absl::OkStatus();
}

SearchReport SearchJob::Report() const {
  SearchReport report = report_;
  for (const auto& entry : enumerator_.top().List(report.end == SearchEnd::kProvenBest)) {
    report.best.push_back(
        {vocabulary_.PatternOf(entry.rule), entry.merit, entry.runner_up, entry.ties});
  }
  report.body_size = enumerator_.body_size();
  report.scored = enumerator_.scored();
  report.pruned = enumerator_.pruned();
  return report;
}

size_t SearchJob::MostBytes(const Dataset& dataset, const SearchOptions& options) {
  // A node of a level, and an atom of the batch.
  constexpr size_t kBytesPerAtom = 64;
  size_t names = 0;
  size_t largest_atom = 0;
  const auto count = [&](const Signature& name) {
    names += sizeof(Predicate) + name.name.size();
    largest_atom = std::max(
        largest_atom, sizeof(Atom) + name.name.size() +
                          std::min(name.arity, kMaxAtomArity) * (sizeof(Term) + sizeof(uint32_t)));
  };
  const SearchSpace& space = options.space;
  if (space.head) count(space.head->signature);
  if (!space.head && !dataset.examples().empty()) count(dataset.examples().begin()->first);
  std::ranges::for_each(space.body, count, &Predicate::signature);
  if (space.body.empty()) std::ranges::for_each(std::views::keys(dataset.relations()), count);
  // Start refuses what is larger.
  const size_t max_body = std::min(space.max_body, kMaxBodyAtoms);
  const size_t top = std::min(options.ranking.top, SearchOptions::kMaxTop);
  // A rule is held as a rule, as text, and encoded.
  return 4 * names + 3 * (max_body + 1) * largest_atom * top +
         search::Enumerator::kMaxBatch * (max_body + 2) * kBytesPerAtom;
}

}  // namespace rulecov
