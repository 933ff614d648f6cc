#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/base/memory_budget.h"
#include "core/tensor/table.h"

namespace rulecov {
namespace v1 {
class Tensor;
class TensorChunk;
}  // namespace v1

// Reassembles the tensor tables of one upload. A table is checked, and its memory reserved, before
// any of its data is taken. After a refusal, both it and the source must be discarded.
class TensorReceiver {
 public:
  // `memory` grows with `source`. `code_ids` are the ids of the values sent so far.
  TensorReceiver(DataSource& source, const std::vector<ValueId>& code_ids, Reservation& memory)
      : source_(source),
        code_ids_(code_ids),
        memory_(memory),
        scratch_(memory.Sibling(MemoryUse::kUploads)) {}

  // Appends each table to the source as its last byte arrives.
  absl::Status Add(const v1::TensorChunk& chunk);

  // Refuses a table that was cut short.
  absl::Status Finish() const;

 private:
  absl::Status AddTensor(const v1::Tensor& message);
  absl::Status AddData(Bytes data);

  DataSource& source_;
  const std::vector<ValueId>& code_ids_;
  Reservation& memory_;
  Reservation scratch_;  // For the table in hand.

  // A table is first `describing_`, then `receiving_`.
  std::optional<TensorTable> describing_;
  std::vector<Tensor*> open_composites_;
  uint32_t tensor_count_ = 0;
  std::optional<CheckedTable> receiving_;
  std::unique_ptr<std::byte[]> data_;
  uint64_t received_bytes_ = 0;
};

}  // namespace rulecov
