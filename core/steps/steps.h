#pragma once

#include "core/steps/bitmap_view.h"

// The steps of a plan, but for the walk. Each is trivially copyable, fills one bitmap whose words
// start out undefined, and says here what one item of its work is. Back ends only schedule items.
namespace rulecov {

inline constexpr uint32_t kMaxOperands = 8;

// Semi-join reduction: projects the rows that pass every filter.
//   out(A) :- r(A,B), filter(B).
// First every word is set to Background; then Emit is called for each row of `rows` or, with a
// driver, for each row that index.Find gives for a member of it.
struct ScanStep {
  struct Filter {
    SetView set;
    uint32_t column;
  };

  BitmapView out;
  IndexView index;  // With no block it is the identity: every column of row i holds i.
  RowRange rows;
  SetView driver;  // Absent when it has no words.
  uint8_t out_columns[kMaxDimensions];
  bool complement;  // Start from a full bitmap, and clear the rows' bits.
  uint32_t filter_count;
  Filter filters[kMaxOperands];

  RULECOV_HOST_DEVICE Word Background(size_t word) const {
    return complement ? WindowMask(out.lanes(), word % out.row_words) : 0;
  }

  // Calls `mark(word, bit)` if the row passes.
  template <typename Mark>
  RULECOV_HOST_DEVICE void Emit(uint32_t row, Mark mark) const {
    const auto cell = [&](uint32_t column) {
      return index.block == nullptr ? row : index.column(column)[row];
    };
    for (uint32_t i = 0; i < filter_count; ++i) {
      if (!filters[i].set.Holds(cell(filters[i].column))) return;
    }
    uint32_t word = 0;
    Word bit = 0;
    if (out.Locate([&](uint32_t i) { return cell(out_columns[i]); }, word, bit)) {
      mark(out.words + word, bit);
    }
  }
};

// Copies a bitmap onto other lanes: those of another of its dimensions, or those of the examples.
//   out(B,example) :- head(example,A), in(A,B).
struct GatherStep {
  // Where one coordinate of `in` comes from.
  struct Source {
    const ValueId* column;  // If present, its entry for the lane. It is padded to whole words.
    uint32_t dimension;     // Otherwise, this coordinate of `out`.
  };

  BitmapView out;
  BitmapView in;
  Source sources[kMaxDimensions];

  // A key of `out` has the window of the dimension of `in` that it feeds. `keys` is from
  // out.KeysOf, and `lane` must lie in out.lanes().
  RULECOV_HOST_DEVICE bool Bit(const uint32_t (&keys)[kMaxDimensions], ValueId lane) const {
    return in.Holds([&](uint32_t i) {
      const Source& source = sources[i];
      if (source.column != nullptr) return source.column[lane];
      if (source.dimension == out.lane_dimension) return lane;
      return out.windows[source.dimension].first + keys[source.dimension];
    });
  }
};

// Eliminates one variable X for all lanes L at once.
//   out(K,L) :- tag(K,X,L), tag(X,L), guard(K,X).
// A row of `out` is the OR, over the values of X that all guards hold, of the AND of the tags'
// rows. Operands are offset so that index 0 of every dimension lines up with `out` and `values`.
struct ProductStep {
  struct Operand {
    const Word* words;
    uint32_t strides[kMaxDimensions];  // By dimension of `out`.
    uint32_t value_stride;             // Tags only: guards have X along their bits.
  };
  using Starts = const Word* [kMaxOperands];

  BitmapView out;
  Window values;
  uint32_t tag_count;  // At least 1. The guards follow the tags.
  uint32_t operand_count;
  Operand operands[kMaxOperands];

  // Where each operand starts for one row of `out`.
  RULECOV_HOST_DEVICE void Locate(uint32_t row, Starts& starts) const {
    uint32_t keys[kMaxDimensions];
    out.KeysOf(row, keys);
    for (uint32_t i = 0; i < operand_count; ++i) {
      uint32_t offset = 0;
      for (uint32_t d = 0; d < kMaxDimensions; ++d) offset += keys[d] * operands[i].strides[d];
      starts[i] = operands[i].words + offset;
    }
  }

  // Calls `visit` with the distance from `values.first` of each value that passes the guards,
  // among those in word number `word` of `values`.
  template <typename Visit>
  RULECOV_HOST_DEVICE void ForEachValue(const Starts& starts, uint32_t word, Visit visit) const {
    Word passing = WindowMask(values, word);
    for (uint32_t i = tag_count; i < operand_count; ++i) passing &= starts[i][word];
    const uint32_t base = word * kWordBits - values.first % kWordBits;
    for (; passing != 0; passing &= passing - 1) visit(base + LowestBit(passing));
  }

  // What the values in word `value_word` of `values` add to word `word` of a row.
  RULECOV_HOST_DEVICE Word Contribution(const Starts& starts, uint32_t value_word,
                                        uint32_t word) const {
    Word any = 0;
    ForEachValue(starts, value_word, [&](uint32_t value) {
      Word all = starts[0][value * operands[0].value_stride + word];
      for (uint32_t i = 1; i < tag_count; ++i) {
        all &= starts[i][value * operands[i].value_stride + word];
      }
      any |= all;
    });
    return any;
  }
};

// The last step of a rule: the AND of some sets over the words they share, to count or copy.
struct Conjunction {
  uint32_t first_word = 0;
  uint32_t word_count = 0;
  uint32_t operand_count = 0;
  const Word* operands[kMaxOperands];

  RULECOV_HOST_DEVICE Word At(uint32_t word) const {
    Word all = operands[0][word];
    for (uint32_t i = 1; i < operand_count; ++i) all &= operands[i][word];
    return all;
  }
};

}  // namespace rulecov
