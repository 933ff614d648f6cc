#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/refusal.h"
#include "core/tensor/scalar.h"

namespace rulecov {

namespace reason {
inline constexpr Reason kInvalidRecordLayout{"INVALID_RECORD_LAYOUT"};
inline constexpr Reason kRecordLayoutMismatch{"RECORD_LAYOUT_MISMATCH"};
}  // namespace reason

// One integer field of a record.
struct Leaf {
  std::string name;
  ScalarType type = ScalarType::kUint32;
  uint32_t offset = 0;  // In bytes from the start of the record; it need not be aligned.

  std::string ToString() const;  // "count:u64@8"
  friend bool operator==(const Leaf&, const Leaf&) = default;
};

// The leaf of a struct's member.
#define RULECOV_LEAF(Record, member)                                            \
  (::rulecov::Leaf{#member, ::rulecov::kScalarTypeOf<decltype(Record::member)>, \
                   offsetof(Record, member)})

// How an array of records (array of structs) maps to one column per leaf (struct of arrays).
class RecordLayout {
 public:
  // Refuses no leaves, and leaves that are not integers, that overlap or that leave the record.
  static absl::StatusOr<RecordLayout> Make(std::vector<Leaf> leaves, uint32_t stride);

  const std::vector<Leaf>& leaves() const { return leaves_; }
  uint32_t stride() const { return stride_; }

  // The number of records in `bytes`; refuses a partial one.
  absl::StatusOr<size_t> Length(size_t bytes) const;

  std::string ToString() const;  // "{pattern:u32@0, count:u64@8} in 16 bytes"
  friend bool operator==(const RecordLayout&, const RecordLayout&) = default;

 private:
  RecordLayout(std::vector<Leaf> leaves, uint32_t stride)
      : leaves_(std::move(leaves)), stride_(stride) {}

  std::vector<Leaf> leaves_;
  uint32_t stride_;
};

// Refuses unequal layouts with a message that names `parameter` and prints both.
absl::Status CheckSameLayout(const std::string& parameter, const RecordLayout& expected,
                             const RecordLayout& declared);

// Copies each leaf of `records` into its column, and returns the length that the columns share.
// The caller owns the columns, so they may be pinned staging memory. Nothing is written unless
// there is one column per leaf, each with room for every record.
absl::StatusOr<size_t> Scatter(const RecordLayout& layout, std::span<const std::byte> records,
                               std::span<const std::span<std::byte>> columns);

// The reverse of Scatter. Bytes of a record that belong to no leaf are left as they are.
absl::Status Gather(const RecordLayout& layout, std::span<const std::span<const std::byte>> columns,
                    std::span<std::byte> records);

}  // namespace rulecov
