#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/require.h"
#include "core/tensor/layout.h"
#include "core/tensor/leaves.h"

namespace rulecov {

using Bytes = std::span<const std::byte>;

struct Shard {
  Extents parent_shape;
  Extents offset;
};

// Describes a tensor without its data. Nothing in it is trusted until CheckTensor has passed it.
struct Tensor {
  ScalarType type = ScalarType::kInt64;
  Extents shape;
  TensorLayout layout;
  std::vector<uint64_t> buffer_sizes;
  uint64_t byte_offset = 0;

  bool as_mask = false;                         // Dense: the tuples are its nonzero coordinates.
  std::optional<RecordLayout> record;           // In place of `type`.
  ScalarType index_type = ScalarType::kUint64;  // Sparse.
  std::vector<uint64_t> sequence_lengths;       // Block-paged, where the pages do not tell.

  std::vector<Tensor> members;  // Composite.
  std::optional<Shard> shard;   // A member of a partition or an overlay.
  bool is_base = false;         // A member of an overlay.
  std::string name;             // A member of a group that is a relation of its own.
};

// Hands out the bytes of a table in the order in which they travel.
class DataCursor {
 public:
  explicit DataCursor(Bytes data) : rest_(data) {}

  Bytes Take(uint64_t size) {
    RULECOV_REQUIRE(size <= rest_.size());
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

 private:
  Bytes rest_;
};

bool IsGroup(const Tensor& tensor);

// Whether it is a sparse layout, or a partition or overlay that begins with one.
bool IsSparse(const Tensor& tensor);

// The number of stored entries.
uint64_t EntryCount(const TensorLayout& layout);

ScalarType IndexTypeOf(const layout::BlockPaged& paged);

// Checks a tensor and its members against their layouts, shapes and buffer sizes. After it, only
// the contents of index buffers can lead outside a buffer.
absl::Status CheckTensor(const Tensor& tensor);

}  // namespace rulecov
