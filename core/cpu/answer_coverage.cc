#include <bit>
#include <vector>

#include "core/backend/bitsets.h"
#include "core/base/arena.h"
#include "core/cpu/answers.h"
#include "core/cpu/simd.h"

namespace rulecov {
namespace {

using Bits = std::pmr::vector<Word>;

// A question with a limit looks at this many examples first, then at more each time.
constexpr uint64_t kFirstDemand = 256;
constexpr uint64_t kDemandGrowth = 4;

void AppendBitsets(std::span<const Word> covered, const ExampleSet& examples, ResultChunk& chunk) {
  auto [positives, negatives] = SplitBitsets(covered, examples);
  chunk.positive_bits.push_back(std::move(positives));
  chunk.negative_bits.push_back(std::move(negatives));
}

// A bitset over one side as a Demand takes it: over all examples.
Bits SubsetOverAll(const std::string& bytes, Window side, const ExampleSet& examples,
                   WorkMemory& memory) {
  Bits words(examples.stride() / kWordBits + Arena::kReadableSlack / sizeof(Word), &memory);
  for (size_t i = 0; i < std::min<size_t>(bytes.size(), (side.size + 7) / 8); ++i) {
    const size_t bit = side.first + 8 * i;
    const Word byte = static_cast<uint8_t>(bytes[i]);
    words[bit / kWordBits] |= byte << bit % kWordBits;
    words[bit / kWordBits + 1] |= byte >> 1 >> (kWordBits - 1 - bit % kWordBits);
  }
  return words;
}

// Counts, and marks if `covered` has room, at most `most` examples that are covered and demanded.
uint64_t TakeFirst(const Conjunction& side, const Demand& demand, uint64_t most,
                   std::span<Word> covered) {
  const uint32_t first = FirstWord(demand.window);
  const uint32_t end =
      std::min(first + WordCount(demand.window), side.first_word + side.word_count);
  uint64_t taken = 0;
  for (uint32_t word = std::max(first, side.first_word); word < end && taken < most; ++word) {
    Word bits = side.At(word - side.first_word) & WindowMask(demand.window, word - first);
    if (!demand.subset.empty()) bits &= demand.subset[word];
    if (bits == 0) continue;
    for (taken += std::popcount(bits); taken > most; --taken) bits ^= std::bit_floor(bits);
    if (!covered.empty()) covered[word] |= bits;
  }
  return taken;
}

}  // namespace

Outcome Answer(const Attempt& attempt, const CoverageMode& mode, ResultChunk& chunk) {
  Coverage coverage;
  if (attempt.planner.Cover(attempt.batch, attempt.rule, attempt.limits, coverage) ==
      Outcome::kGaveUp) {
    return Outcome::kGaveUp;
  }
  if (mode.want_bitsets) {
    const ExampleSet& examples = attempt.batch.examples(attempt.rule);
    Bits covered(examples.stride() / kWordBits, &attempt.executor.memory());
    for (const Conjunction* side : {&coverage.positives, &coverage.negatives}) {
      for (uint32_t i = 0; i < side->word_count; ++i) covered[side->first_word + i] |= side->At(i);
    }
    AppendBitsets(covered, examples, chunk);
  }
  chunk.positives.push_back(simd::CountOnes(coverage.positives));
  chunk.negatives.push_back(simd::CountOnes(coverage.negatives));
  return Outcome::kDone;
}

Outcome Answer(const Attempt& attempt, const QuestionMode& mode, ResultChunk& chunk) {
  const Question& question = mode.questions[attempt.rule];
  const ExampleSet& examples = attempt.batch.examples(attempt.rule);
  const Window side = examples.side(question.of_positives);
  WorkMemory& memory = attempt.executor.memory();
  const Bits subset =
      question.subset ? SubsetOverAll(*question.subset, side, examples, memory) : Bits();
  Bits covered(mode.want_bitsets ? examples.stride() / kWordBits : 0, &memory);

  Demand demand{{side.first, 0}, subset};
  PlanLimits limits = attempt.limits;
  limits.want_bitsets = true;
  limits.demand = &demand;
  uint64_t count = 0;
  for (uint64_t size = std::clamp<uint64_t>(question.limit, kFirstDemand, kMaxRows);
       count < question.limit && demand.window.end() < side.end(); size *= kDemandGrowth) {
    const Window rest{demand.window.end(), side.end() - demand.window.end()};
    demand.window = {rest.first, static_cast<uint32_t>(std::min<uint64_t>(size, rest.size))};
    Coverage coverage;
    if (attempt.planner.Cover(attempt.batch, attempt.rule, limits, coverage) == Outcome::kGaveUp) {
      return Outcome::kGaveUp;
    }
    if (!coverage.is_partial) demand.window = rest;
    count += TakeFirst(question.of_positives ? coverage.positives : coverage.negatives, demand,
                       question.limit - count, covered);
  }
  chunk.positives.push_back(question.of_positives ? count : 0);
  chunk.negatives.push_back(question.of_positives ? 0 : count);
  if (mode.want_bitsets) AppendBitsets(covered, examples, chunk);
  return Outcome::kDone;
}

}  // namespace rulecov
