#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/tensor/addressing.h"
#include "core/tensor/elements.h"
#include "core/tensor/tensor.h"

namespace rulecov {

// The cells of a dense, paged or composite tensor. Dense ones are read where they lie; the others
// are first assembled, row-major.
class Cells {
 public:
  // Receives the cells that start at an index and run along one axis.
  using RunVisitor =
      absl::FunctionRef<absl::Status(ExtentsView index, std::span<const int64_t> run)>;

  // Cells are visited, and then interned, this many at a time.
  static constexpr uint64_t kRunLength = 1 << 16;

  // Takes its buffers from `data`, which must outlive the result. Paged rows have the shape
  // [tokens, H * D].
  static absl::StatusOr<Cells> Read(const Tensor& tensor, DataCursor& data);

  Cells(Cells&&) = default;

  // Visits every cell once; the indices of the other axes advance last axis first.
  absl::Status ForEachRun(uint32_t axis, RunVisitor visit) const;

 private:
  Cells(Elements elements, Extents shape, Addressing addressing)
      : elements_(elements), shape_(std::move(shape)), addressing_(std::move(addressing)) {}

  static absl::StatusOr<Cells> Zeros(ScalarType type, const Extents& shape);
  absl::Status CopyPages(const Tensor& tensor, DataCursor& data);
  absl::Status ApplyMember(const Tensor& member, bool add, DataCursor& data);
  absl::Status Put(int64_t offset, int64_t value, bool add);

  Elements elements_;
  Extents shape_;
  Addressing addressing_;
  std::vector<std::byte> assembled_;
};

}  // namespace rulecov
