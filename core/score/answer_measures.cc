#include <atomic>
#include <vector>

#include "core/score/answers.h"
#include "core/score/fuel_tank.h"
#include "core/score/simd.h"

namespace rulecov {
namespace {

uint64_t SizeOf(const SetView& set) { return simd::CountOnes(set.words, WordCount(set.window)); }

template <typename Visit>
void ForEachMember(const SetView& set, Visit visit) {
  for (uint32_t word = 0; word < WordCount(set.window); ++word) set.ForEachIn(word, visit);
}

// How many of the facts that start with `key` end in a value for which `is_predicted` holds.
template <typename Predicate>
uint64_t CountFacts(const IndexView& facts, ValueId key, Predicate is_predicted) {
  const RowRange rows = facts.Find(key);
  return std::count_if(facts.column(1) + rows.begin, facts.column(1) + rows.end, is_predicted);
}

// Counts one rule's predictions, one value of the functional argument at a time.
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
    const SetView& known = predictions_.known_firsts;
    const Window shared = firsts.window.Intersect(known.window);
    if (shared.size == 0) return measures;
    measures.pca_body_size =
        second_count *
        simd::CountOnes({0, WordCount(shared), 2, {firsts.From(shared), known.From(shared)}});
    return measures;
  }

  Measures CountDiagonal() const {
    Measures measures;
    ForEachMember(predictions_.firsts, [&](ValueId first) {
      Add(
          first, 1, [&](ValueId second) { return second == first; }, measures);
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
      Add(first, simd::CountOnes(row), is_predicted, measures);
    });
    return measures;
  }

  // Returns nothing if it gave up. Past `cap`, the counts are only large enough to show it.
  std::optional<Measures> CountWalk(const StepInfo& limit, uint64_t cap,
                                    RunControl& control) const {
    FuelTank tank(limit, SizeOf(predictions_.firsts), control);
    std::atomic<uint64_t> support = 0;
    std::atomic<uint64_t> body_size = 0;
    std::atomic<uint64_t> pca_body_size = 0;
    tank.Spread(WordCount(predictions_.firsts.window), [&](RowRange words) {
      const uint64_t room = cap - std::min(cap, body_size.load());
      const Measures part = WalkWords(words, room, tank);
      support += part.support;
      pca_body_size += part.pca_body_size;
      if ((body_size += part.body_size) > cap) tank.Drain();
    });
    if (tank.dry() && body_size <= cap) return std::nullopt;
    return Measures{support, body_size, pca_body_size};
  }

 private:
  template <typename Predicate>
  void Add(ValueId first, uint64_t seconds, Predicate is_predicted, Measures& measures) const {
    measures.body_size += seconds;
    if (!predictions_.known_firsts.Holds(first)) return;
    measures.pca_body_size += seconds;
    measures.support += CountFacts(by_first_, first, is_predicted);
  }

  Measures WalkWords(RowRange words, uint64_t room, FuelTank& tank) const {
    const uint32_t level = predictions_.listed_level;
    const uint32_t variable = predictions_.walk.levels[level].variable;
    const Window window = predictions_.seconds.window;
    // The distinct values of the current lane, as bits and as a list for clearing them.
    std::vector<Word> seen_words(WordCount(window));
    const SetView seen{seen_words.data(), window};
    std::vector<ValueId> seconds;
    FuelTank::Line line(tank);
    Walker walker(predictions_.walk);
    Measures measures;
    for (uint32_t word = words.begin; word < words.end && !tank.dry(); ++word) {
      predictions_.firsts.ForEachIn(word, [&](ValueId first) {
        if (measures.body_size > room) return;
        for (line.Start(walker, first); line.Run(walker) == WalkOutcome::kFound;
             walker.Resume(level)) {
          const ValueId second = walker.value(variable);
          Word& bits = seen_words[second / kWordBits - FirstWord(window)];
          if ((bits >> second % kWordBits & 1) != 0) continue;
          bits |= Word{1} << second % kWordBits;
          seconds.push_back(second);
        }
        line.FinishPart();
        if (seconds.empty()) return;
        Add(
            first, seconds.size(), [&](ValueId second) { return seen.Holds(second); }, measures);
        for (const ValueId second : seconds) seen_words[second / kWordBits - FirstWord(window)] = 0;
        seconds.clear();
      });
    }
    return measures;
  }

  const Predictions& predictions_;
  const IndexView& by_first_;
  const IndexView& by_second_;
};

}  // namespace

bool AnswerMeasures(const Attempt& attempt, const MeasureOptions& options, ResultChunk& chunk) {
  const Relation& head = attempt.batch.head(attempt.pattern);
  Measures measures;
  const auto count = [&](const Predictions& predictions, const StepInfo& limit) {
    const PredictionCounter counter(predictions, head);
    if (predictions.form == Predictions::Form::kWalk) {
      const std::optional<Measures> walked = counter.CountWalk(limit, options.cap, attempt.control);
      measures = walked.value_or(Measures{});
      return walked.has_value();
    }
    measures = predictions.form == Predictions::Form::kAllPairs   ? counter.CountAllPairs()
               : predictions.form == Predictions::Form::kDiagonal ? counter.CountDiagonal()
                                                                  : counter.CountTables();
    return true;
  };
  if (!attempt.planner.Predict(attempt.batch, attempt.pattern, options.object_identity,
                               attempt.limits, count)) {
    return false;
  }
  if (measures.body_size > options.cap) measures = {.body_size = options.cap, .stopped = true};
  measures.head_size = head.rows();
  chunk.measures.push_back(measures);
  return true;
}

}  // namespace rulecov
