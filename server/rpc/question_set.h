#pragma once

#include <vector>

#include "core/backend/backend.h"
#include "core/base/memory_budget.h"
#include "rulecov/v1/ask.pb.h"

namespace rulecov {

namespace reason {
inline constexpr Reason kInvalidQuestion{"INVALID_QUESTION"};
}  // namespace reason

// The questions of one message: turns them into jobs, and the jobs' results into answers.
class QuestionSet {
 public:
  using Questions = google::protobuf::RepeatedPtrField<v1::Question>;

  // `questions` and `batch` must outlive it.
  QuestionSet(const Questions& questions, const CheckedBatch& batch)
      : questions_(questions), batch_(batch) {}

  // Returns the jobs to run, each a copy of `common` with some of the rules. Grows `memory` to
  // cover them and the answers, whose bitsets may take `max_bitset_bytes`.
  absl::StatusOr<std::vector<ScoreOptions>> Plan(const ScoreOptions& common,
                                                 size_t max_bitset_bytes, Reservation& memory);

  void Add(ResultChunk&& chunk);

  // Once every job is done.
  void WriteAnswers(v1::AskResponse& response) &&;

 private:
  // What is known of one question's union.
  struct Union {
    uint64_t largest_count = 0;
    std::string bits;
    bool is_partial = false;
  };

  absl::Status AssignRules();
  absl::Status Reserve(size_t max_bitset_bytes, Reservation& memory) const;
  const v1::Question& QuestionOf(uint32_t rule) const {
    return questions_[static_cast<int>(owners_[rule])];
  }

  const Questions& questions_;
  const CheckedBatch& batch_;
  std::vector<uint32_t> owners_;  // By rule: its question.
  std::vector<Union> unions_;     // By question.
};

}  // namespace rulecov
