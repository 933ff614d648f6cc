#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/backend/backend.h"
#include "core/search/enumerator.h"

namespace rulecov {

struct SearchOptions {
  static constexpr uint32_t kMaxTop = 10'000;

  SearchSpace space;
  Ranking ranking;
  // The search is cut short rather than score more rules than this.
  uint64_t max_patterns = ~uint64_t{0};
  // Of these, the work budget, the deadline and the cancellation flag apply.
  ScoreOptions scoring;
};

enum class SearchEnd : uint8_t {
  kRunning,
  kProvenBest,
  kDeadline,
  kCap,
  kUnfinished,  // It went through the space, but some rules ran past their work budget.
};

struct SearchReport {
  SearchEnd end = SearchEnd::kRunning;
  std::vector<Ranked<Pattern>> best;
  uint32_t body_size = 0;  // Every shorter body has been scored or pruned.
  uint64_t scored = 0;
  uint64_t pruned = 0;  // Each with all its extensions, which are not counted.
  uint64_t unfinished = 0;
  std::vector<Signature> missing_relations;
  // With the shorter rules that were scored again for their bounds.
  std::map<std::string, uint64_t> rules_by_backend;
};

// Finds the best single rules of a space. Like a ScoreJob, it works only inside Next, and one
// thread at a time may use it. Its answer and its counts depend on neither the back end nor the
// timing, unless the deadline or the work budget is reached.
class SearchJob {
 public:
  // `backend` must outlive it.
  static absl::StatusOr<std::unique_ptr<SearchJob>> Start(Backend& backend,
                                                          std::shared_ptr<const Dataset> dataset,
                                                          const SearchOptions& options);

  // The most memory that a job and one report take, beside what scoring reserves for itself.
  static size_t MostBytes(const Dataset& dataset, const SearchOptions& options);

  bool done() const { return report_.end != SearchEnd::kRunning; }
  // Works for about `slice`.
  absl::Status Next(absl::Duration slice);
  SearchReport Report() const;

 private:
  SearchJob(Backend& backend, std::shared_ptr<const Dataset> dataset, search::Vocabulary vocabulary,
            const SearchOptions& options);

  absl::Status StartBatch();
  absl::Status ScoreBatch(absl::Duration slice);

  Backend& backend_;
  const std::shared_ptr<const Dataset> dataset_;
  const search::Vocabulary vocabulary_;
  const SearchOptions options_;
  search::Enumerator enumerator_;
  std::unique_ptr<ScoreJob> scoring_;
  SearchReport report_;
};

}  // namespace rulecov
