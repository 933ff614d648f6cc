#include "core/cpu/cpu_executor.h"

#include <algorithm>
#include <vector>

#include "core/cpu/cpu_listing.h"
#include "core/cpu/cpu_walk.h"
#include "core/cpu/simd.h"

namespace rulecov {
namespace {

constexpr uint32_t kWordsPerCacheLine = 8;

// The semi-join of a binary relation from its smaller side, which most scans of sparse data are.
void PushThroughRows(const ScanStep& step, RowRange driver_words, Word* words) {
  const ValueId* targets = step.index.column(step.out_columns[0]);
  const Window window = step.out.lanes();
  for (uint32_t word = driver_words.begin; word < driver_words.end; ++word) {
    step.driver.ForEachIn(word, [&](ValueId member) {
      const RowRange rows = step.index.Find(member);
      for (uint32_t row = rows.begin; row < rows.end; ++row) {
        const ValueId id = targets[row];
        if (window.Holds(id))
          words[id / kWordBits - FirstWord(window)] |= Word{1} << id % kWordBits;
      }
    });
  }
}

// Emits one part of the step's rows into `words`, which stands in for its bitmap.
void ScanPart(const ScanStep& step, uint32_t part, uint32_t parts, Word* words) {
  const bool fills_set =
      step.out.dimensions == 1 && !step.complement && step.index.block != nullptr;
  bool marked = false;
  const auto mark = [&](const Word* word, Word bit) {
    Word& target = words[word - step.out.words];
    target = step.complement ? target & ~bit : target | bit;
    marked = true;
  };
  if (step.driver.words == nullptr) {
    const RowRange share = PartOf(step.rows.size(), part, parts);
    const RowRange rows{step.rows.begin + share.begin, step.rows.begin + share.end};
    if (fills_set) return simd::ScanIntoSet(step, rows, words);
    for (uint32_t row = rows.begin; row < rows.end; ++row) step.Emit(row, mark);
    return;
  }
  const RowRange driver_words = PartOf(WordCount(step.driver.window), part, parts);
  const bool one_row_is_enough = fills_set && step.out_columns[0] == 0;
  if (fills_set && step.filter_count == 0 && !one_row_is_enough) {
    return PushThroughRows(step, driver_words, words);
  }
  for (uint32_t word = driver_words.begin; word < driver_words.end; ++word) {
    step.driver.ForEachIn(word, [&](ValueId member) {
      const RowRange rows = step.index.Find(member);
      marked = false;
      for (uint32_t row = rows.begin; row < rows.end && !(marked && one_row_is_enough); ++row) {
        step.Emit(row, mark);
      }
    });
  }
}

}  // namespace

bool CpuExecutor::ShouldStop() {
  if (!interrupted() && control_->ShouldStop()) interrupted_ = true;
  return interrupted();
}

void CpuExecutor::Run(const ScanStep& step, const StepInfo& info) {
  const size_t word_count = step.out.word_count();
  if (step.complement) {
    const uint32_t row_words = step.out.row_words;
    for (uint32_t word = 0; word < row_words; ++word) step.out.words[word] = step.Background(word);
    for (size_t row = 1; row < word_count / row_words; ++row) {
      std::copy_n(step.out.words, row_words, step.out.words + row * row_words);
    }
  } else {
    std::fill_n(step.out.words, word_count, 0);
  }
  const uint32_t parts = PartsFor(info.work, 1 << 16);
  if (parts == 1) return ScanPart(step, 0, 1, step.out.words);

  // Rows may mark any word, so each further thread marks a copy, if that is cheap beside the scan.
  const uint32_t copies =
      step.complement ? 0
                      : std::min<double>(control_->threads() - 1, info.work / (16.0 * word_count));
  std::pmr::vector<Word> copied(copies * word_count, &memory_);
  std::atomic<uint32_t> next_part = 0;
  control_->ForEach(copies + 1, [&](uint32_t thread) {
    Word* words = thread == 0 ? step.out.words : &copied[(thread - 1) * word_count];
    for (uint32_t part = next_part++; part < parts && !ShouldStop(); part = next_part++) {
      ScanPart(step, part, parts, words);
    }
  });
  for (const Word* copy = copied.data(); copy != copied.data() + copied.size();
       copy += word_count) {
    std::transform(copy, copy + word_count, step.out.words, step.out.words, std::bit_or());
  }
}

template <typename Step>
void CpuExecutor::FillInTiles(const Step& step, const StepInfo& info) {
  const uint32_t rows = step.out.rows();
  const uint32_t row_words = step.out.row_words;
  if (info.work < 2 * kWorkPerPart) return simd::FillTile(step, {{0, rows}, {0, row_words}});
  const uint32_t row_parts = PartsFor(info.work, rows);
  const uint32_t word_parts = PartsFor(info.work / row_parts, row_words / (4 * kWordsPerCacheLine));
  control_->ForEach(row_parts * word_parts, [&](uint32_t part) {
    if (ShouldStop()) return;
    simd::FillTile(step, {PartOf(rows, part % row_parts, row_parts),
                          PartOf(row_words, part / row_parts, word_parts)});
  });
}

void CpuExecutor::Run(const GatherStep& step, const StepInfo& info) { FillInTiles(step, info); }

void CpuExecutor::Run(const ProductStep& step, const StepInfo& info) { FillInTiles(step, info); }

std::optional<double> CpuExecutor::Run(const WalkStep& step, const StepInfo& info) {
  const std::optional<double> work = RunWalk(step, info, *this);
  if (!work) ShouldStop();
  return work;
}

Outcome CpuExecutor::List(const ListStep& step, const StepInfo& info, TupleSink& sink) {
  const Outcome outcome = RunListing(step, info, *this, sink);
  if (outcome == Outcome::kGaveUp) ShouldStop();
  return outcome;
}

std::optional<uint64_t> CpuExecutor::Inspect(const BitmapView& bitmap) {
  return simd::CountOnes(bitmap.words, bitmap.word_count());
}

}  // namespace rulecov
