#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "core/base/source.h"
#include "core/tensor/row_writer.h"
#include "core/tensor/tensor.h"

namespace rulecov {

// Zero strides and shared pages describe many cells in few bytes. A table may describe this many
// cells, and this many more for each byte of its data.
inline constexpr uint64_t kFreeCells = 1 << 22;
inline constexpr uint64_t kCellsPerByte = 128;
// Tensors in one table, composites and their members together.
inline constexpr uint32_t kMaxTableTensors = 4096;

enum class TableRole { kFacts, kPositives, kNegatives };

// A relation, or half of an example set, as a tensor.
struct TensorTable {
  std::string name;
  TableRole role = TableRole::kFacts;
  std::vector<uint32_t> coded_columns;  // Their numbers stand for other values: see Read.
  Tensor tensor;
};

// A table whose description is sound and whose cost is known before any of its data arrives.
class CheckedTable {
 public:
  // Takes time in the size of the description, whatever it describes.
  static absl::StatusOr<CheckedTable> Make(TensorTable table, uint64_t max_cells = UINT64_MAX);

  // Each buffer of each tensor, a composite's members in order.
  uint64_t data_bytes() const { return data_bytes_; }
  // The cells that Read visits.
  uint64_t cells() const { return cells_; }
  // A bound on the memory that Read holds while it runs, beside what it adds to its source.
  uint64_t scratch_bytes() const { return scratch_bytes_; }

  absl::Status CheckDataSize(uint64_t bytes) const;

  // Appends the tuples to `source`; after a refusal, `source` must be discarded. Coordinates
  // become examples in lexicographic order, so that no layout shows in a dataset. A number in a
  // coded column is a position in `code_ids`.
  absl::Status Read(Bytes data, std::span<const ValueId> code_ids, DataSource& source,
                    ReserveBytes reserve) const;

 private:
  explicit CheckedTable(TensorTable table) : table_(std::move(table)) {}

  absl::Status Check(uint64_t max_cells);
  void Measure(const Tensor& tensor);

  TensorTable table_;
  uint64_t data_bytes_ = 0;
  uint64_t cells_ = 0;
  uint64_t scratch_bytes_ = 0;
};

// Puts the table's name before the message of a refusal.
absl::Status NameTable(const TensorTable& table, const absl::Status& status);

}  // namespace rulecov
