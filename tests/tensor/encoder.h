#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "core/tensor/table.h"

// Writes tensors by walking each layout in storage order, so that it shares no address formula
// with the code under test.
namespace rulecov::testing {

using Random = std::mt19937_64;
using Tuples = std::vector<std::vector<Value>>;

// Cells that are absent are zero.
struct Array {
  ScalarType type = ScalarType::kInt64;
  Extents shape;
  std::map<Extents, int64_t> cells;
};

struct Encoded {
  Tensor tensor;
  std::string data;

  void AddBuffer(ScalarType type, const std::vector<int64_t>& elements);
  void AddMember(Encoded member);
};

uint64_t Between(Random& random, uint64_t least, uint64_t most);
std::vector<Extents> AllIndices(const Extents& shape);  // In lexicographic order.

// Sets the fields, and an empty list of buffers.
Encoded Describe(ScalarType type, Extents shape, TensorLayout::Fields fields);

// Padding and unused slots hold noise. Choices that a layout leaves open are random.
using Encoder = Encoded(const Array&, Random&);
Encoder EncodeRowMajor, EncodeColumnMajor, EncodeStrided, EncodeTiled, EncodeMorton;
Encoder EncodeHilbert;  // Requires a square of side 2^p.
Encoder EncodeCoo, EncodeCsr, EncodeCsc, EncodeCsf;
Encoder EncodePaged;  // Requires a table of integers.
Encoder EncodeRecords;
Encoder EncodeDensePartition, EncodeSparsePartition, EncodeReplaceOverlay, EncodeAddOverlay,
    EncodeSparseOverlay;

// Reads a table into a new source. Codes 0 and 1 stand for "zero" and "one".
absl::StatusOr<DataSource> Decode(const Encoded& encoded, TableRole role = TableRole::kPositives,
                                  std::vector<uint32_t> coded_columns = {});
Tuples TuplesOf(const DataSource& source, const Rows& rows);

}  // namespace rulecov::testing
