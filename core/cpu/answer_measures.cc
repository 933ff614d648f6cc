#include <array>

#include "core/cpu/answers.h"
#include "core/cpu/simd.h"
#include "core/cpu/tuple_sink.h"
#include "core/plan/open_rule.h"

namespace rulecov {
namespace {

uint64_t SizeOf(const SetView& set) { return simd::CountOnes(set.words, WordCount(set.window)); }

// How many of the facts that start with `key` end in a value for which `is_predicted` holds.
template <typename Predicate>
uint64_t CountFacts(const IndexView& facts, ValueId key, Predicate is_predicted) {
  const RowRange rows = facts.Find(key);
  return std::count_if(facts.column(1) + rows.begin, facts.column(1) + rows.end, is_predicted);
}

// How many lanes the entries have, of those that `wanted` gives for their values.
template <typename Wanted>
uint64_t CountLanes(std::span<const Sweeper::Entry> entries, Wanted wanted) {
  constexpr size_t kAtOnce = 256;
  std::array<Word, kAtOnce> words;
  uint64_t count = 0;
  for (size_t size = 0; !entries.empty(); entries = entries.subspan(size)) {
    size = std::min(entries.size(), kAtOnce);
    for (size_t i = 0; i < size; ++i) words[i] = entries[i].lanes & wanted(entries[i].value);
    count += simd::CountOnes(words.data(), size);
  }
  return count;
}

// Keeps the values of a listing of one column, which is always one set.
struct SetKeeper final : TupleSink {
  void Start(const ListStep& step) override { set = step.columns.front().values; }
  void ReceivePart(absl::FunctionRef<void(Receiver)> /*produce*/) override {}

  SetView set;
};

// The head's argument by which PCA judges whether a prediction could be known.
uint32_t FunctionalPosition(std::span<const Argument> head, const Relation& facts) {
  if (IsConstant(head[0]) != IsConstant(head[1])) return IsConstant(head[0]) ? 1 : 0;
  return facts.stats(0).distinct < facts.stats(1).distinct ? 1 : 0;
}

// Counts a rule's predictions a block at a time, as pairs of a first and a second value. Either
// position of the head may come first.
class PredictionCounter final : public TupleSink {
 public:
  // `known` are the values at the functional position that have some fact.
  PredictionCounter(std::span<const Argument> head, const Relation& facts, SetView known,
                    uint64_t cap)
      : head_(head), facts_(facts), known_(known), cap_(cap) {}

  void Start(const ListStep& step) override {
    const uint32_t functional = FunctionalPosition(head_, facts_);
    first_position_ = step.form == ListStep::Form::kAllCombinations ? functional
                      : step.columns[0].variable == head_[0]        ? 0
                                                                    : 1;
    first_is_functional_ = first_position_ == functional;
    const MutexLock lock(mutex_);
    total_ = {};
  }

  void ReceivePart(absl::FunctionRef<void(Receiver)> produce) override {
    const uint64_t before = total().body_size;
    Measures part;
    produce([&](const TupleBlock& block) {
      std::visit([&](const auto& pairs) { Count(pairs, part); }, block);
      return before + part.body_size <= cap_;
    });
    const MutexLock lock(mutex_);
    total_.support += part.support;
    total_.body_size += part.body_size;
    total_.pca_body_size += part.pca_body_size;
  }

  // Past the cap, the counts are only large enough to show it.
  Measures total() const {
    const MutexLock lock(mutex_);
    return total_;
  }

 private:
  const IndexView& facts_by(uint32_t position) const { return facts_.indexes()[position].view(); }

  // This is also the form of each head that has a constant, or one variable twice.
  void Count(const AllCombinations& block, Measures& measures) const {
    std::array<Word, 2 + Arena::kReadableSlack / sizeof(Word)> constant_bits{};
    const auto values_at = [&](uint32_t position) {
      const Argument argument = head_[position];
      if (!IsConstant(argument)) {
        return std::ranges::find(block.columns, argument, &ListStep::Column::variable)->values;
      }
      constant_bits[position] = Word{1} << ConstantOf(argument) % kWordBits;
      return SetView{&constant_bits[position], {ConstantOf(argument), 1}};
    };
    const SetView firsts = values_at(first_position_);
    if (head_[0] == head_[1]) {
      return ForEachMember(firsts, [&](ValueId first) {
        Add(first, 1, 0, [&](ValueId second) { return second == first; }, measures);
      });
    }
    const SetView seconds = values_at(1 - first_position_);
    const uint64_t first_count = SizeOf(firsts);
    const uint64_t second_count = SizeOf(seconds);
    measures.body_size += first_count * second_count;
    const bool from_firsts = first_count < second_count;
    const IndexView& facts = facts_by(from_firsts ? first_position_ : 1 - first_position_);
    const SetView& others = from_firsts ? seconds : firsts;
    ForEachMember(from_firsts ? firsts : seconds, [&](ValueId key) {
      measures.support +=
          CountFacts(facts, key, [&](ValueId other) { return others.Holds(other); });
    });
    measures.pca_body_size +=
        second_count *
        CountKnown({FirstWord(firsts.window), WordCount(firsts.window), 1, {firsts.words}});
  }

  void Count(const PairRow& block, Measures& measures) const {
    const Conjunction& row = block.seconds;
    const auto is_predicted = [&](ValueId second) {
      const uint32_t word = second / kWordBits - row.first_word;
      return word < row.word_count && (row.At(word) >> second % kWordBits & 1) != 0;
    };
    Add(block.first, simd::CountOnes(row), first_is_functional_ ? 0 : CountKnown(row), is_predicted,
        measures);
  }

  void Count(const PairGroup& block, Measures& measures) const {
    const std::span seconds = block.seconds.list();
    const auto is_known = [&](ValueId second) { return known_.Holds(second); };
    Add(
        block.first, seconds.size(),
        first_is_functional_ ? 0 : std::ranges::count_if(seconds, is_known),
        [&](ValueId second) { return block.seconds.Has(second); }, measures);
  }

  void Count(const SweptPairs& block, Measures& measures) const {
    Word known = block.lanes;
    for (uint32_t i = 0; i < block.firsts.size() && first_is_functional_; ++i) {
      known &= ~(Word{!known_.Holds(block.firsts[i])} << i);
    }
    measures.body_size +=
        CountLanes(block.seconds, [&](ValueId /*second*/) { return block.lanes; });
    if (known == 0) return;
    measures.pca_body_size += CountLanes(block.seconds, [&](ValueId second) {
      return first_is_functional_ || known_.Holds(second) ? known : 0;
    });
    measures.support += CountLanes(block.paired_in(facts_by(first_position_), known),
                                   [&](ValueId /*second*/) { return known; });
  }

  // A head has two arguments.
  static void Count(const WideTuples& /*block*/, Measures& /*measures*/) { std::unreachable(); }

  uint64_t CountKnown(Conjunction values) const {
    const Window words{values.first_word * kWordBits, values.word_count * kWordBits};
    const Window shared = words.Intersect(known_.window);
    if (shared.size == 0) return 0;
    for (uint32_t i = 0; i < values.operand_count; ++i) {
      values.operands[i] = SetView{values.operands[i], words}.From(shared);
    }
    values.operands[values.operand_count++] = known_.From(shared);
    values.word_count = WordCount(shared);
    return simd::CountOnes(values);
  }

  // `known_seconds` matters only if the second argument is the functional one.
  template <typename Predicate>
  void Add(ValueId first, uint64_t seconds, uint64_t known_seconds, Predicate is_predicted,
           Measures& measures) const {
    if (first_is_functional_) known_seconds = known_.Holds(first) ? seconds : 0;
    measures.body_size += seconds;
    measures.pca_body_size += known_seconds;
    if (known_seconds > 0)
      measures.support += CountFacts(facts_by(first_position_), first, is_predicted);
  }

  const std::span<const Argument> head_;
  const Relation& facts_;
  const SetView known_;
  const uint64_t cap_;
  uint32_t first_position_ = 0;
  bool first_is_functional_ = true;
  mutable Mutex mutex_;
  Measures total_ ABSL_GUARDED_BY(mutex_);
};

// Whether it is h(X,c), h(c,Y) or h(X,X), with an empty body.
bool IsBareHead(const CheckedBatch& batch, uint32_t rule) {
  const std::span comparisons = batch.comparisons(rule);
  return batch.atom_count(rule) == 0 && comparisons.size() == 1 && comparisons.front().equal;
}

}  // namespace

Outcome Answer(const Attempt& attempt, const MeasureMode& mode, ResultChunk& chunk) {
  const Relation& facts = attempt.batch.head(attempt.rule);
  const bool is_bare = IsBareHead(attempt.batch, attempt.rule);
  const OpenRule open(attempt.batch, attempt.rule, mode.object_identity && !is_bare);

  constexpr std::array kAnyPair{kFirstJoin, kFirstJoin + 1};
  const RuleAtom any_fact{&facts, kAnyPair.data(), false};
  const VariableMask functional = MaskOf(kAnyPair[FunctionalPosition(open.head(), facts)]);
  SetKeeper known;
  if (attempt.planner.List({{&any_fact, 1}, {}}, functional, attempt.limits, known) ==
      Outcome::kGaveUp) {
    return Outcome::kGaveUp;
  }
  PredictionCounter counter(open.head(), facts, known.set, mode.cap);
  const Outcome outcome =
      attempt.planner.List(open.body(), open.outputs(), attempt.limits, counter);
  if (outcome == Outcome::kGaveUp) return outcome;

  Measures measures = outcome == Outcome::kDone ? counter.total() : Measures();
  // As in AnyBURL, a bare head is a guess at each fact, and at a loop once from each side.
  if (is_bare) measures.body_size = measures.pca_body_size = uint64_t{facts.rows()} + facts.loops();
  if (measures.body_size > mode.cap) measures = {.body_size = mode.cap, .stopped = true};
  measures.head_size = facts.rows();
  chunk.measures.push_back(measures);
  return Outcome::kDone;
}

}  // namespace rulecov
