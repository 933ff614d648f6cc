#include <gtest/gtest.h>

#include "tests/tensor/encoder.h"

namespace rulecov::testing {
namespace {

struct LayoutCase {
  const char* name;
  Encoder* encode;
  bool as_table;
  uint32_t least_rank;  // As coordinates; 0 if it is never read so.
  uint32_t most_rank;
};

constexpr LayoutCase kLayoutCases[] = {
    {"RowMajor", EncodeRowMajor, true, 1, 3},
    {"ColumnMajor", EncodeColumnMajor, true, 1, 3},
    {"Strided", EncodeStrided, true, 1, 3},
    {"Tiled", EncodeTiled, true, 1, 3},
    {"Morton", EncodeMorton, true, 1, 3},
    {"Hilbert", EncodeHilbert, true, 2, 2},
    {"Coo", EncodeCoo, false, 1, 4},
    {"Csr", EncodeCsr, false, 2, 2},
    {"Csc", EncodeCsc, false, 2, 2},
    {"Csf", EncodeCsf, false, 3, 4},
    {"BlockPaged", EncodePaged, true, 0, 0},
    {"Records", EncodeRecords, true, 0, 0},
    {"DensePartition", EncodeDensePartition, true, 1, 3},
    {"SparsePartition", EncodeSparsePartition, false, 1, 3},
    {"ReplaceOverlay", EncodeReplaceOverlay, true, 1, 3},
    {"AddOverlay", EncodeAddOverlay, true, 1, 3},
    {"SparseOverlay", EncodeSparseOverlay, false, 1, 3},
};
constexpr int kTrials = 45;

// A third of the cells are zero, and the rest range over the whole type.
Array RandomArray(const LayoutCase& test, int type, size_t rank, Random& random) {
  Array array{type == 8 ? ScalarType::kBool : static_cast<ScalarType>(0x10 + type), Extents(rank)};
  for (size_t k = 0; k < rank; ++k)
    array.shape[k] = Between(random, k == 0 ? 0 : 1, k == 0 ? 7 : 5);
  if (test.encode == EncodeHilbert) array.shape.assign(2, 1U << Between(random, 1, 4));
  const int spare_bits = type == 8 ? 63 : 64 - (8 << type / 2);
  for (const Extents& index : AllIndices(array.shape)) {
    const uint64_t bits = random() % 3 == 0 ? 0 : random();
    const bool is_signed = type < 8 && type % 2 == 0;
    array.cells[index] = is_signed ? static_cast<int64_t>(bits) >> spare_bits
                                   : static_cast<int64_t>(bits >> spare_bits);
  }
  return array;
}

void ExpectExamples(const Encoded& encoded, uint32_t arity, const Tuples& expected) {
  const absl::StatusOr<DataSource> source = Decode(encoded);
  ASSERT_TRUE(source.ok()) << source.status();
  EXPECT_EQ(TuplesOf(*source, source->examples.at({"t", arity}).positives), expected);
}

TEST(TensorRoundTrip, TablesKeepTheirRows) {
  for (const LayoutCase& test : kLayoutCases) {
    for (int seed = 0; test.as_table && seed < kTrials; ++seed) {
      SCOPED_TRACE(absl::StrCat(test.name, ", seed ", seed));
      Random random(seed);
      const Array array = RandomArray(test, seed % 8, 2, random);
      Tuples rows(array.shape[0]);
      for (const auto& [index, cell] : array.cells) {
        rows[index[0]].push_back(array.type == ScalarType::kUint64 ? CopyOf(UnsignedValue(cell))
                                                                   : Value(cell));
      }
      ExpectExamples(test.encode(array, random), array.shape[1], rows);
    }
  }
}

TEST(TensorRoundTrip, MasksAndSparseTensorsGiveTheirCoordinatesInOrder) {
  for (const LayoutCase& test : kLayoutCases) {
    for (int seed = 0; test.least_rank > 0 && seed < kTrials; ++seed) {
      SCOPED_TRACE(absl::StrCat(test.name, ", seed ", seed));
      Random random(seed);
      const size_t rank = Between(random, test.least_rank, test.most_rank);
      const Array array = RandomArray(test, std::min(seed % 12, 8), rank, random);
      Tuples coordinates;
      for (const auto& [index, cell] : array.cells) {
        if (cell == 0) continue;
        coordinates.emplace_back();
        for (const uint64_t i : index) coordinates.back().emplace_back(static_cast<int64_t>(i));
      }
      Encoded encoded = test.encode(array, random);
      encoded.tensor.as_mask = test.as_table;
      ExpectExamples(encoded, rank, coordinates);
    }
  }
}

TEST(TensorRoundTrip, ALongTableIsReadInRuns) {
  constexpr int64_t kRows = 140'000;
  std::vector<int64_t> cells;
  Tuples rows;
  Tuples coordinates;
  for (int64_t row = 0; row < kRows; ++row) {
    cells.push_back(row % 7);
    rows.push_back({row % 7});
    if (row % 7 != 0) coordinates.push_back({row});
  }
  Encoded encoded = Describe(ScalarType::kInt16, {kRows}, layout::Morton{{18}});
  encoded.AddBuffer(ScalarType::kInt16, cells);
  ExpectExamples(encoded, 1, rows);
  encoded.tensor.layout = TensorLayout();
  encoded.tensor.as_mask = true;
  ExpectExamples(encoded, 1, coordinates);
  encoded.tensor.as_mask = false;
  encoded.tensor.record = RecordLayout::Make({{"a", ScalarType::kInt16, 0}}, 2).value();
  ExpectExamples(encoded, 1, rows);
}

}  // namespace
}  // namespace rulecov::testing
