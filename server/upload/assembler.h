#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/base/memory_budget.h"
#include "core/base/source.h"
#include "rulecov/v1/data.pb.h"
#include "server/upload/tensor_receiver.h"

namespace rulecov {

// Puts the parts of an upload together, growing `memory` before it allocates.
class Assembler {
 public:
  explicit Assembler(Reservation& memory) : memory_(memory) {}

  absl::Status Add(const v1::UploadPart& part);

  // Also reserves what indexing the result will take.
  absl::StatusOr<DataSource> Finish() &&;

 private:
  absl::Status AddValues(const v1::Values& values);
  absl::Status AddRows(const v1::Rows& rows);
  absl::StatusOr<Rows*> TableFor(const v1::Rows& rows);

  Reservation& memory_;
  DataSource source_;
  std::vector<ValueId> ids_;  // By position among the values sent, which may repeat.
  TensorReceiver tensors_{source_, ids_, memory_};
};

}  // namespace rulecov
