#include "core/cpu/simd.h"

#include <algorithm>
#include <span>

// Highway compiles this file once for each instruction set.
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS HWY_SSSE3
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rulecov::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::CappedTag<Word, 8>;
using IdTag = hn::CappedTag<uint32_t, 16>;
using Words = hn::Vec<WordTag>;
using Ids = hn::Vec<IdTag>;

const char* InstructionSet() { return hwy::TargetName(HWY_TARGET); }

uint64_t CountOnes(const Conjunction& conjunction) {
  const WordTag tag;
  Words sums = hn::Zero(tag);
  for (uint32_t word = 0; word < conjunction.word_count; word += hn::Lanes(tag)) {
    Words all = hn::VecFromMask(
        tag, hn::FirstN(tag, std::min<size_t>(conjunction.word_count - word, hn::Lanes(tag))));
    for (uint32_t i = 0; i < conjunction.operand_count; ++i) {
      all = hn::And(all, hn::LoadU(tag, conjunction.operands[i] + word));
    }
    sums = hn::Add(sums, hn::PopulationCount(all));
  }
  return hn::GetLane(hn::SumOfLanes(tag, sums));
}

// The AND of the tags' words for one value. A `kTags` of 0 means any number of tags.
template <uint32_t kTags>
HWY_INLINE Words TagsAt(const ProductStep& step, const ProductStep::Starts& starts, uint32_t value,
                        uint32_t word) {
  Words all = hn::LoadU(WordTag(), starts[0] + value * step.operands[0].value_stride + word);
  for (uint32_t i = 1; i < (kTags != 0 ? kTags : step.tag_count); ++i) {
    all = hn::And(all,
                  hn::LoadU(WordTag(), starts[i] + value * step.operands[i].value_stride + word));
  }
  return all;
}

// ORs the tags of some values into a row, or overwrites it with them if `is_first`.
template <uint32_t kTags>
HWY_INLINE void Accumulate(const ProductStep& step, const ProductStep::Starts& starts,
                           const uint32_t* values, uint32_t count, RowRange words, bool is_first,
                           Word* row) {
  const WordTag tag;
  const auto width = static_cast<uint32_t>(hn::Lanes(tag));
  uint32_t word = words.begin;
  for (; word + 2 * width <= words.end; word += 2 * width) {
    Words low = is_first ? hn::Zero(tag) : hn::LoadU(tag, row + word);
    Words high = is_first ? hn::Zero(tag) : hn::LoadU(tag, row + word + width);
    for (uint32_t i = 0; i < count; ++i) {
      low = hn::Or(low, TagsAt<kTags>(step, starts, values[i], word));
      high = hn::Or(high, TagsAt<kTags>(step, starts, values[i], word + width));
    }
    hn::StoreU(low, tag, row + word);
    hn::StoreU(high, tag, row + word + width);
  }
  for (; word < words.end; word += width) {
    Words any = is_first ? hn::Zero(tag) : hn::LoadU(tag, row + word);
    for (uint32_t i = 0; i < count; ++i)
      any = hn::Or(any, TagsAt<kTags>(step, starts, values[i], word));
    const uint32_t kept = std::min(width, words.end - word);
    if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
      // Here a blended store would rewrite words that another thread may own.
      Word spilled[8];
      hn::StoreU(any, tag, spilled);
      for (uint32_t i = 0; i < kept; ++i) row[word + i] = spilled[i];
    } else {
      hn::BlendedStore(any, hn::FirstN(tag, kept), tag, row + word);
    }
  }
}

template <uint32_t kTags>
HWY_INLINE void FillProductRows(const ProductStep& step, const Tile& tile) {
  constexpr uint32_t kBatch = 64;
  uint32_t values[kBatch + kWordBits];
  const uint32_t value_words = WordCount(step.values);
  ProductStep::Starts starts;
  for (uint32_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    step.Locate(row, starts);
    Word* out = step.out.words + size_t{row} * step.out.row_words;
    uint32_t count = 0;
    bool is_first = true;
    for (uint32_t word = 0; word < value_words; ++word) {
      step.ForEachValue(starts, word, [&](uint32_t value) { values[count++] = value; });
      if (count < kBatch && word + 1 < value_words) continue;
      Accumulate<kTags>(step, starts, values, count, tile.words, is_first, out);
      count = 0;
      is_first = false;
    }
  }
}

// Rows of one word leave vectors nothing to do.
HWY_INLINE void FillNarrowProduct(const ProductStep& step, RowRange rows) {
  const uint32_t value_words = WordCount(step.values);
  ProductStep::Starts starts;
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    step.Locate(row, starts);
    Word any = 0;
    for (uint32_t word = 0; word < value_words; ++word) any |= step.Contribution(starts, word, 0);
    step.out.words[row] = any;
  }
}

HWY_FLATTEN void FillProduct(const ProductStep& step, const Tile& tile) {
  if (step.out.row_words == 1) return FillNarrowProduct(step, tile.rows);
  if (step.tag_count == 1) return FillProductRows<1>(step, tile);
  if (step.tag_count == 2) return FillProductRows<2>(step, tile);
  FillProductRows<0>(step, tile);
}

// Which of the bits at `offsets` from `words` are set, where `wanted` holds.
HWY_INLINE hn::Mask<IdTag> TestBits(const Word* words, Ids offsets, hn::Mask<IdTag> wanted) {
  const IdTag tag;
  const Ids halves = hn::IfThenElseZero(wanted, hn::ShiftRight<5>(offsets));
  const Ids found = hn::GatherIndex(tag, reinterpret_cast<const uint32_t*>(words),
                                    hn::BitCast(hn::RebindToSigned<IdTag>(), halves));
  return hn::And(wanted, hn::TestBit(found >> hn::And(offsets, hn::Set(tag, 31)), hn::Set(tag, 1)));
}

HWY_INLINE Word BitsOfMask(hn::Mask<IdTag> mask) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(IdTag(), mask, bytes);
  return bytes[0] | Word{bytes[1]} << 8;
}

// A coordinate of a gather's input that changes from lane to lane.
struct Varying {
  const ValueId* column;  // Null for the lane's own id.
  Window window;
  uint32_t bit_stride;
};

// Where the 64 lanes of one word of a gather lie in its input, in bits from a row's base.
class LaneOffsets {
 public:
  HWY_INLINE LaneOffsets(std::span<const Varying> varying, ValueId first_lane, Word wanted) {
    const IdTag tag;
    const Ids steps = hn::Iota(tag, 0);
    Ids lowest = hn::Set(tag, ~0U);
    Ids highest = hn::Zero(tag);
    for (uint32_t bit = 0; bit < kWordBits; bit += hn::Lanes(tag)) {
      Ids offsets = hn::Zero(tag);
      auto inside = hn::FirstN(tag, hn::Lanes(tag));
      for (const Varying& source : varying) {
        const Ids ids = source.column != nullptr ? hn::LoadU(tag, source.column + first_lane + bit)
                                                 : hn::Add(steps, hn::Set(tag, first_lane + bit));
        const Ids distances = hn::Sub(ids, hn::Set(tag, source.window.first));
        inside = hn::And(inside, hn::Lt(distances, hn::Set(tag, source.window.size)));
        offsets = hn::Add(offsets, hn::Mul(distances, hn::Set(tag, source.bit_stride)));
      }
      inside_ |= BitsOfMask(inside) << bit;
      offsets = hn::IfThenElseZero(inside, offsets);
      lowest = hn::Min(lowest, hn::IfThenElse(inside, offsets, lowest));
      highest = hn::Max(highest, offsets);
      hn::Store(offsets, tag, offsets_ + bit);
    }
    inside_ &= wanted;
    lowest_ = hn::GetLane(hn::MinOfLanes(tag, lowest));
    is_near_ =
        hn::AllTrue(tag, hn::Lt(highest, hn::Set(tag, lowest_ + 32 * (2 * hn::Lanes(tag) - 1))));
  }

  // Fetches the 32 bits around each lane's.
  HWY_INLINE void Fetch(const Word* words, uint32_t base) {
    if (inside_ == 0) return;
    const IdTag tag;
    const Ids width = hn::Set(tag, hn::Lanes(tag));
    const auto* bitmap = reinterpret_cast<const uint32_t*>(words);
    const uint32_t first = (base + lowest_) / 32;
    for (uint32_t bit = 0; bit < kWordBits; bit += hn::Lanes(tag)) {
      const Ids halves =
          hn::ShiftRight<5>(hn::Add(hn::Load(tag, offsets_ + bit), hn::Set(tag, base)));
      if (is_near_) {
        const Ids distances = hn::Sub(halves, hn::Set(tag, first));
        const auto places =
            hn::IndicesFromVec(tag, hn::And(distances, hn::Sub(width, hn::Set(tag, 1))));
        hn::Store(hn::IfThenElse(hn::Lt(distances, width),
                                 hn::TableLookupLanes(hn::LoadU(tag, bitmap + first), places),
                                 hn::TableLookupLanes(
                                     hn::LoadU(tag, bitmap + first + hn::Lanes(tag)), places)),
                  tag, fetched_ + bit);
      } else {
        hn::Store(hn::GatherIndex(tag, bitmap, hn::BitCast(hn::RebindToSigned<IdTag>(), halves)),
                  tag, fetched_ + bit);
      }
    }
  }

  // The lanes' bits, which must lie in what was fetched last.
  HWY_INLINE Word Test(uint32_t base) const {
    if (inside_ == 0) return 0;
    const IdTag tag;
    Word result = 0;
    for (uint32_t bit = 0; bit < kWordBits; bit += hn::Lanes(tag)) {
      const Ids shifts =
          hn::And(hn::Add(hn::Load(tag, offsets_ + bit), hn::Set(tag, base)), hn::Set(tag, 31));
      result |= BitsOfMask(hn::TestBit(hn::Load(tag, fetched_ + bit) >> shifts, hn::Set(tag, 1)))
                << bit;
    }
    return result & inside_;
  }

 private:
  HWY_ALIGN uint32_t offsets_[kWordBits];
  HWY_ALIGN uint32_t fetched_[kWordBits];
  Word inside_ = 0;
  uint32_t lowest_;
  // Whether two vectors hold them all, as with small bitmaps and sorted examples. Permuting those
  // is several times quicker than gathering.
  bool is_near_;
};

HWY_FLATTEN void FillGather(const GatherStep& step, const Tile& tile) {
  const BitmapView& in = step.in;
  const BitmapView& out = step.out;
  const auto bit_stride = [&](uint32_t i) {
    return i == in.lane_dimension ? 1 : in.strides[i] * kWordBits;
  };
  Varying varying[kMaxDimensions];
  uint32_t count = 0;
  uint32_t fixed = 0;
  for (uint32_t i = 0; i < in.dimensions; ++i) {
    if (step.sources[i].column != nullptr || step.sources[i].dimension == out.lane_dimension) {
      varying[count++] = {step.sources[i].column, in.windows[i], bit_stride(i)};
    } else {
      fixed |= 1U << i;
    }
  }
  // Then neighbouring rows read neighbouring bits, and one fetch serves up to 32 of them.
  const bool transposes = (fixed >> in.lane_dimension & 1) != 0;
  constexpr uint32_t kRowsAtOnce = 256;
  uint32_t bases[kRowsAtOnce];
  for (uint32_t first = tile.rows.begin; first < tile.rows.end; first += kRowsAtOnce) {
    const uint32_t rows = std::min(kRowsAtOnce, tile.rows.end - first);
    for (uint32_t row = 0; row < rows; ++row) {
      uint32_t keys[kMaxDimensions];
      out.KeysOf(first + row, keys);
      bases[row] = in.lanes().first % kWordBits;
      for (uint32_t i = 0; i < in.dimensions; ++i) {
        if ((fixed >> i & 1) != 0) bases[row] += keys[step.sources[i].dimension] * bit_stride(i);
      }
    }
    for (uint32_t word = tile.words.begin; word < tile.words.end; ++word) {
      LaneOffsets lanes({varying, count}, (FirstWord(out.lanes()) + word) * kWordBits,
                        WindowMask(out.lanes(), word));
      for (uint32_t row = 0; row < rows; ++row) {
        if (row == 0 || !transposes || bases[row] / 32 != bases[row - 1] / 32) {
          lanes.Fetch(in.words, bases[row]);
        }
        out.words[size_t{first + row} * out.row_words + word] = lanes.Test(bases[row]);
      }
    }
  }
}

HWY_INLINE hn::Mask<IdTag> InWindow(Ids ids, Window window) {
  return hn::Lt(hn::Sub(ids, hn::Set(IdTag(), window.first)), hn::Set(IdTag(), window.size));
}

HWY_FLATTEN void ScanIntoSet(const ScanStep& step, RowRange rows, Word* words) {
  const IdTag tag;
  const auto width = static_cast<uint32_t>(hn::Lanes(tag));
  const Window window = step.out.lanes();
  const ValueId* targets = step.index.column(step.out_columns[0]);
  constexpr uint32_t kBatch = 256;
  uint32_t passed[kBatch + 16];
  uint32_t row = rows.begin;
  while (row + width <= rows.end) {
    uint32_t count = 0;
    for (; row + width <= rows.end && count < kBatch; row += width) {
      const Ids ids = hn::LoadU(tag, targets + row);
      auto passes = InWindow(ids, window);
      for (uint32_t i = 0; i < step.filter_count; ++i) {
        const SetView& set = step.filters[i].set;
        const Ids values = hn::LoadU(tag, step.index.column(step.filters[i].column) + row);
        passes =
            TestBits(set.words, hn::Sub(values, hn::Set(tag, FirstWord(set.window) * kWordBits)),
                     hn::And(passes, InWindow(values, set.window)));
      }
      hn::StoreU(hn::Compress(ids, passes), tag, passed + count);
      count += hn::CountTrue(tag, passes);
    }
    // Two streams, because neighbouring rows share a word and would wait for each other's store.
    const auto mark = [&](ValueId id) {
      words[id / kWordBits - FirstWord(window)] |= Word{1} << id % kWordBits;
    };
    for (uint32_t i = 0; i < (count + 1) / 2; ++i) {
      mark(passed[i]);
      mark(passed[i + count / 2]);
    }
  }
  for (; row < rows.end; ++row) {
    step.Emit(row, [&](const Word* word, Word bit) { words[word - step.out.words] |= bit; });
  }
}

}  // namespace rulecov::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rulecov::simd {

HWY_EXPORT(InstructionSet);
HWY_EXPORT(CountOnes);
HWY_EXPORT(FillProduct);
HWY_EXPORT(FillGather);
HWY_EXPORT(ScanIntoSet);

const char* InstructionSet() { return HWY_DYNAMIC_DISPATCH(InstructionSet)(); }

uint64_t CountOnes(const Conjunction& conjunction) {
  return HWY_DYNAMIC_DISPATCH(CountOnes)(conjunction);
}

void FillTile(const ProductStep& step, const Tile& tile) {
  HWY_DYNAMIC_DISPATCH(FillProduct)(step, tile);
}

void FillTile(const GatherStep& step, const Tile& tile) {
  HWY_DYNAMIC_DISPATCH(FillGather)(step, tile);
}

void ScanIntoSet(const ScanStep& step, RowRange rows, Word* words) {
  HWY_DYNAMIC_DISPATCH(ScanIntoSet)(step, rows, words);
}

}  // namespace rulecov::simd
#endif
