#include <array>
#include <atomic>
#include <optional>

#include "core/cpu/answers.h"
#include "core/cpu/distinct_values.h"
#include "core/cpu/fuel_tank.h"
#include "core/cpu/simd.h"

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

// Counts one rule's predictions, one value of the first argument at a time.
class PredictionCounter {
 public:
  PredictionCounter(const Predictions& predictions, const Relation& head)
      : predictions_(predictions),
        by_first_(head.indexes()[predictions.first_position].view()),
        by_second_(head.indexes()[1 - predictions.first_position].view()) {}

  Measures CountAllPairs() const {
    const SetView& firsts = predictions_.firsts;
    const SetView& seconds = predictions_.seconds;
    const uint64_t first_count = SizeOf(firsts);
    const uint64_t second_count = SizeOf(seconds);
    Measures measures{.body_size = first_count * second_count};
    const bool from_firsts = first_count < second_count;
    ForEachMember(from_firsts ? firsts : seconds, [&](ValueId key) {
      measures.support += CountFacts(from_firsts ? by_first_ : by_second_, key, [&](ValueId other) {
        return (from_firsts ? seconds : firsts).Holds(other);
      });
    });
    const Conjunction all_firsts{
        FirstWord(firsts.window), WordCount(firsts.window), 1, {firsts.words}};
    measures.pca_body_size = second_count * CountKnown(all_firsts);
    return measures;
  }

  Measures CountDiagonal() const {
    Measures measures;
    ForEachMember(predictions_.firsts, [&](ValueId first) {
      Add(first, 1, 0, [&](ValueId second) { return second == first; }, measures);
    });
    return measures;
  }

  Measures CountTables() const {
    Window firsts = predictions_.firsts.window;
    Window seconds = predictions_.seconds.window;
    for (const TableView& table : predictions_.tables) {
      firsts = firsts.Intersect(table.windows[1 - table.lane]);
      seconds = seconds.Intersect(table.lanes());
    }
    Measures measures;
    if (seconds.size == 0) return measures;
    ForEachMember(predictions_.firsts, [&](ValueId first) {
      if (!firsts.Holds(first)) return;
      Conjunction row{
          FirstWord(seconds), WordCount(seconds), 1, {predictions_.seconds.From(seconds)}};
      for (const TableView& table : predictions_.tables) {
        const size_t key = first - table.windows[1 - table.lane].first;
        row.operands[row.operand_count++] =
            SetView{table.words + key * table.row_words, table.lanes()}.From(seconds);
      }
      const auto is_predicted = [&](ValueId second) {
        return seconds.Holds(second) &&
               (row.At(second / kWordBits - row.first_word) >> second % kWordBits & 1) != 0;
      };
      Add(first, simd::CountOnes(row), predictions_.first_is_functional ? 0 : CountKnown(row),
          is_predicted, measures);
    });
    return measures;
  }

  // Returns nothing if it gave up. Past `cap`, the counts are only large enough to show it.
  std::optional<Measures> CountWalk(const StepInfo& limit, uint64_t cap,
                                    CpuExecutor& executor) const {
    FuelTank tank(limit, SizeOf(predictions_.firsts), executor);
    std::atomic<uint64_t> support = 0;
    std::atomic<uint64_t> body_size = 0;
    std::atomic<uint64_t> pca_body_size = 0;
    tank.Spread(WordCount(predictions_.firsts.window), [&](RowRange words) {
      const uint64_t room = cap - std::min(cap, body_size.load());
      const Measures part = WalkWords(words, room, tank, executor.memory());
      support += part.support;
      pca_body_size += part.pca_body_size;
      body_size += part.body_size;
      if (body_size > cap) tank.Drain();
    });
    if (tank.dry() && body_size <= cap) return std::nullopt;
    return Measures{support, body_size, pca_body_size};
  }

 private:
  uint64_t CountKnown(Conjunction values) const {
    const Window words{values.first_word * kWordBits, values.word_count * kWordBits};
    const Window shared = words.Intersect(predictions_.known.window);
    if (shared.size == 0) return 0;
    for (uint32_t i = 0; i < values.operand_count; ++i) {
      values.operands[i] = SetView{values.operands[i], words}.From(shared);
    }
    values.operands[values.operand_count++] = predictions_.known.From(shared);
    values.word_count = WordCount(shared);
    return simd::CountOnes(values);
  }

  // `known_seconds` matters only if the second argument is the functional one.
  template <typename Predicate>
  void Add(ValueId first, uint64_t seconds, uint64_t known_seconds, Predicate is_predicted,
           Measures& measures) const {
    if (predictions_.first_is_functional)
      known_seconds = predictions_.known.Holds(first) ? seconds : 0;
    measures.body_size += seconds;
    measures.pca_body_size += known_seconds;
    if (known_seconds > 0) measures.support += CountFacts(by_first_, first, is_predicted);
  }

  void ConfirmDoubtful(std::span<const ValueId> firsts, FuelTank::Line& line) const {
    Walker walker(predictions_.confirmation);
    for (const Sweeper::Entry& second : line.sweeper().Doubtful()) {
      walker.Bind(predictions_.walk.levels[predictions_.listed_level].variable, second.value);
      Word found = 0;
      for (const uint32_t lane : BitsOf(second.lanes)) {
        line.Start(walker, firsts[lane]);
        if (line.Run(walker) == WalkOutcome::kFound) found |= Word{1} << lane;
      }
      if (found != 0) line.sweeper().Confirm(*predictions_.sweep, second.value, found);
    }
  }

  // Adds the predictions of up to 64 values. Returns false if they are too many for a sweep.
  [[gnu::noinline]] bool AddSwept(std::span<const ValueId> firsts, FuelTank::Line& line,
                                  Measures& measures) const {
    const Sweep& sweep = *predictions_.sweep;
    Sweeper& sweeper = line.sweeper();
    int64_t visits = Sweeper::kMaxRows;
    std::optional<Word> left = sweeper.Run(sweep, firsts, visits);
    Measures sum = measures;
    if (left.value_or(0) != 0) {
      ConfirmDoubtful(firsts, line);
      Word known = *left;
      for (uint32_t i = 0; i < firsts.size() && predictions_.first_is_functional; ++i) {
        known &= ~(Word{!predictions_.known.Holds(firsts[i])} << i);
      }
      sum.body_size += CountLanes(sweeper.Listed(sweep), [&](ValueId /*second*/) { return *left; });
      if (known != 0) {
        sum.pca_body_size += CountLanes(sweeper.Listed(sweep), [&](ValueId second) {
          return predictions_.first_is_functional || predictions_.known.Holds(second) ? known : 0;
        });
        left = sweeper.KeepPaired(sweep, firsts, known, by_first_, visits);
        sum.support += CountLanes(sweeper.Listed(sweep), [&](ValueId /*second*/) { return known; });
      }
    }
    line.Burn((Sweeper::kMaxRows - visits) / Sweeper::kVisitsPerFuel);
    if (!left) return false;
    line.FinishParts(firsts.size());
    measures = sum;
    return true;
  }

  [[gnu::flatten]] Measures WalkWords(RowRange words, uint64_t room, FuelTank& tank,
                                      WorkMemory& memory) const {
    const uint32_t level = predictions_.listed_level;
    const uint32_t variable = predictions_.walk.levels[level].variable;
    std::optional<DistinctValues> distinct;  // Made on first use, since sweeps may leave no walk.
    FuelTank::Line line(tank);
    Walker walker(predictions_.walk);
    Measures measures;
    const auto walk_from = [&](ValueId first) {
      if (measures.body_size > room) return;
      DistinctValues& seconds =
          distinct ? *distinct : distinct.emplace(predictions_.seconds.window, memory);
      for (line.Start(walker, first); line.Run(walker) == WalkOutcome::kFound;
           walker.Resume(level)) {
        seconds.Add(walker.value(variable));
        if (level + 1 < predictions_.walk.level_count) continue;
        walker.ListLastLevel(line.fuel(), [&](ValueId second) { seconds.Add(second); });
      }
      line.FinishParts(1);
      const auto is_known = [&](ValueId second) { return predictions_.known.Holds(second); };
      const uint64_t known =
          predictions_.first_is_functional ? 0 : std::ranges::count_if(seconds.list(), is_known);
      Add(
          first, seconds.list().size(), known, [&](ValueId second) { return seconds.Has(second); },
          measures);
      seconds.Clear();
    };
    std::array<ValueId, 2 * kWordBits> waiting;
    size_t count = 0;
    for (uint32_t word = words.begin; word < words.end && !tank.dry(); ++word) {
      predictions_.firsts.ForEachIn(word, [&](ValueId first) { waiting[count++] = first; });
      while (count >= (word + 1 < words.end ? kWordBits : 1) && measures.body_size <= room) {
        const std::span block =
            std::span(waiting).first(count).last(std::min<size_t>(count, kWordBits));
        if (!predictions_.sweep || !AddSwept(block, line, measures)) {
          std::ranges::for_each(block, walk_from);
        }
        count -= block.size();
      }
      if (measures.body_size > room) break;
    }
    return measures;
  }

  const Predictions& predictions_;
  const IndexView& by_first_;
  const IndexView& by_second_;
};

// Whether it is h(X,c), h(c,Y) or h(X,X), with an empty body.
bool IsBareHead(const CheckedBatch& batch, uint32_t pattern) {
  const std::span comparisons = batch.comparisons(pattern);
  return batch.atom_count(pattern) == 0 && comparisons.size() == 1 && comparisons.front().equal;
}

}  // namespace

bool AnswerMeasures(const Attempt& attempt, const MeasureOptions& options, ResultChunk& chunk) {
  const Relation& head = attempt.batch.head(attempt.pattern);
  Measures measures;
  const auto count = [&](const Predictions& predictions, const StepInfo& limit) {
    const PredictionCounter counter(predictions, head);
    if (predictions.form == Predictions::Form::kWalk) {
      const std::optional<Measures> walked =
          counter.CountWalk(limit, options.cap, attempt.executor);
      measures = walked.value_or(Measures{});
      return walked.has_value();
    }
    measures = predictions.form == Predictions::Form::kAllPairs   ? counter.CountAllPairs()
               : predictions.form == Predictions::Form::kDiagonal ? counter.CountDiagonal()
                                                                  : counter.CountTables();
    return true;
  };
  const bool is_bare = IsBareHead(attempt.batch, attempt.pattern);
  if (!attempt.planner.Predict(attempt.batch, attempt.pattern, options.object_identity && !is_bare,
                               attempt.limits, count)) {
    return false;
  }
  // As in AnyBURL, a bare head is a guess at each fact, and at a loop once from each side.
  if (is_bare) measures.body_size = measures.pca_body_size = uint64_t{head.rows()} + head.loops();
  if (measures.body_size > options.cap) measures = {.body_size = options.cap, .stopped = true};
  measures.head_size = head.rows();
  chunk.measures.push_back(measures);
  return true;
}

}  // namespace rulecov
