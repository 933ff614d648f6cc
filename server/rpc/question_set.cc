#include "server/rpc/question_set.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "proto/wire/protocol.h"

namespace rulecov {
namespace {

constexpr uint64_t kNoLimit = ~uint64_t{0};

bool AnswersWithBitset(const v1::Question& question) {
  return question.kind() == v1::Question::KIND_BITSET ||
         question.kind() == v1::Question::KIND_FIRST;
}

uint64_t LimitOf(const v1::Question& question) {
  switch (question.kind()) {
    case v1::Question::KIND_ANY:
      return 1;
    case v1::Question::KIND_AT_LEAST:
    case v1::Question::KIND_FIRST:
      return question.k();
    default:
      return kNoLimit;
  }
}

// The rules of a program may cover the same examples, so their counts do not add up.
bool NeedsBitsets(const v1::Question& question) {
  return AnswersWithBitset(question) || (question.pattern_count() > 1 && LimitOf(question) > 1);
}

// Clears all but the first `limit` set bits, and returns how many are left.
uint64_t KeepFirstBits(uint64_t limit, std::string& bits) {
  uint64_t kept = 0;
  for (char& byte : bits) {
    auto left = static_cast<uint8_t>(byte);
    while (std::cmp_greater(std::popcount(left), limit - kept)) left ^= std::bit_floor(left);
    kept += std::popcount(left);
    byte = static_cast<char>(left);
  }
  return kept;
}

absl::Status RefuseQuestion(int index, std::string_view cause, const Place& place = {}) {
  return Refuse(reason::kInvalidQuestion, absl::StrCat("question ", index, " ", std::string(cause)),
                place);
}

}  // namespace

absl::Status QuestionSet::AssignRules() {
  owners_.reserve(batch_.size());
  for (int index = 0; index < questions_.size(); ++index) {
    const v1::Question& question = questions_[index];
    if (question.kind() == v1::Question::KIND_UNSPECIFIED ||
        !v1::Question::Kind_IsValid(question.kind())) {
      return RefuseQuestion(index, "has no known kind");
    }
    const auto first = static_cast<uint32_t>(owners_.size());
    const uint32_t count = std::max(question.pattern_count(), 1U);
    if (count > batch_.size() - first) return RefuseQuestion(index, "runs past the last pattern");
    if (question.of_negatives() && batch_.examples(first).arity() == 0) {
      return RefuseQuestion(index, "is about negatives, but a query has none", {first});
    }
    for (uint32_t rule = first; rule < first + count; ++rule) {
      if (&batch_.examples(rule) != &batch_.examples(first)) {
        return RefuseQuestion(index, "has rules with different heads", {rule});
      }
      owners_.push_back(index);
    }
  }
  if (owners_.size() == batch_.size()) return absl::OkStatus();
  return Refuse(reason::kInvalidQuestion, "no question takes this pattern",
                {static_cast<uint32_t>(owners_.size())});
}

absl::Status QuestionSet::Reserve(size_t max_bitset_bytes, Reservation& memory) const {
  // Questions and subsets are held by two jobs and their options; bitsets as results, as a message,
  // and encoded.
  constexpr size_t kBytesPerRule = 512;
  constexpr size_t kCopies = 4;
  size_t subset_bytes = 0;
  size_t bitset_bytes = 0;
  for (uint32_t rule = 0; rule < batch_.size(); ++rule) {
    const v1::Question& question = QuestionOf(rule);
    subset_bytes += question.subset().size();
    if (NeedsBitsets(question)) bitset_bytes += batch_.examples(rule).size() / 8;
  }
  if (bitset_bytes > max_bitset_bytes) {
    return Refuse(reason::kMessageTooLarge,
                  absl::StrCat("these questions need ", bitset_bytes, " bytes of bitsets, but the ",
                               "limit is ", max_bitset_bytes, "; ask fewer at a time"));
  }
  return memory.Grow(kBytesPerRule * batch_.size() + kCopies * (subset_bytes + bitset_bytes));
}

absl::StatusOr<std::vector<ScoreOptions>> QuestionSet::Plan(const ScoreOptions& common,
                                                            size_t max_bitset_bytes,
                                                            Reservation& memory) {
  RULECOV_RETURN_IF_ERROR(AssignRules());
  RULECOV_RETURN_IF_ERROR(Reserve(max_bitset_bytes, memory));
  unions_.resize(questions_.size());
  // A job makes bitsets for all its rules or for none.
  std::vector<ScoreOptions> jobs(2, common);
  jobs.front().mode = QuestionMode{.want_bitsets = true};
  jobs.back().mode = QuestionMode{.want_bitsets = false};
  for (uint32_t rule = 0; rule < batch_.size(); ++rule) {
    const v1::Question& question = QuestionOf(rule);
    ScoreOptions& job = NeedsBitsets(question) ? jobs.front() : jobs.back();
    job.rules.push_back(rule);
    std::vector<Question>& questions = std::get<QuestionMode>(job.mode).questions;
    questions.resize(batch_.size());
    questions[rule] = {!question.of_negatives(), LimitOf(question)};
    if (question.has_subset()) questions[rule].subset = question.subset();
  }
  std::erase_if(jobs, [](const ScoreOptions& job) { return job.rules.empty(); });
  return jobs;
}

void QuestionSet::Add(ResultChunk&& chunk) {
  for (const uint32_t rule : chunk.unfinished) unions_[owners_[rule]].is_partial = true;
  for (size_t i = 0; i < chunk.rules.size(); ++i) {
    const bool negatives = QuestionOf(chunk.rules[i]).of_negatives();
    Union& known = unions_[owners_[chunk.rules[i]]];
    known.largest_count =
        std::max(known.largest_count, negatives ? chunk.negatives[i] : chunk.positives[i]);
    if (chunk.positive_bits.empty()) continue;
    std::string& bits = negatives ? chunk.negative_bits[i] : chunk.positive_bits[i];
    if (known.bits.empty()) {
      known.bits = std::move(bits);
    } else {
      std::ranges::transform(known.bits, bits, known.bits.begin(), std::bit_or<char>());
    }
  }
}

void QuestionSet::WriteAnswers(v1::AskResponse& response) && {
  for (int index = 0; index < questions_.size(); ++index) {
    const v1::Question& question = questions_[index];
    Union& known = unions_[index];
    const uint64_t limit = LimitOf(question);
    const uint64_t count = question.pattern_count() > 1 && NeedsBitsets(question)
                               ? KeepFirstBits(limit, known.bits)
                               : known.largest_count;
    const bool is_yes_or_no =
        question.kind() == v1::Question::KIND_ANY || question.kind() == v1::Question::KIND_AT_LEAST;
    v1::Answer& answer = *response.add_answers();
    if (is_yes_or_no && (count >= limit || !known.is_partial)) {
      answer.set_holds(count >= limit);
    } else if (known.is_partial) {
      answer.mutable_unfinished();
    } else if (AnswersWithBitset(question)) {
      answer.set_bitset(std::move(known.bits));
    } else {
      answer.set_count(count);
    }
  }
}

}  // namespace rulecov
