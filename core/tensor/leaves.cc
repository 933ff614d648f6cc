#include "core/tensor/leaves.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"

namespace rulecov {
namespace {

template <typename Byte>
absl::StatusOr<size_t> SharedLength(const RecordLayout& layout, size_t record_bytes,
                                    std::span<const std::span<Byte>> columns) {
  RULECOV_ASSIGN_OR_RETURN(const size_t length, layout.Length(record_bytes));
  if (columns.size() != layout.leaves().size()) {
    return Refuse(reason::kRecordLayoutMismatch,
                  absl::StrCat(columns.size(), " columns for ", layout.ToString()));
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const Leaf& leaf = layout.leaves()[i];
    if (columns[i].size() / WidthOf(leaf.type) < length) {
      return Refuse(reason::kRecordLayoutMismatch,
                    absl::StrCat("the column of ", leaf.ToString(), " has ", columns[i].size(),
                                 " bytes, too few for ", length, " records"));
    }
  }
  return length;
}

void CopyScalars(ScalarType type, size_t count, const std::byte* from, size_t from_step,
                 std::byte* to, size_t to_step) {
  VisitInteger(type, [&](auto zero) {
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(to + i * to_step, from + i * from_step, sizeof(zero));
    }
  });
}

}  // namespace

std::string Leaf::ToString() const {
  return absl::StrCat(absl::Utf8SafeCHexEscape(name), ":", NameOf(type), "@", offset);
}

absl::StatusOr<RecordLayout> RecordLayout::Make(std::vector<Leaf> leaves, uint32_t stride) {
  if (leaves.empty()) return Refuse(reason::kInvalidRecordLayout, "a record needs a field");
  std::vector<Leaf> by_offset = leaves;
  std::ranges::sort(by_offset, {}, &Leaf::offset);
  uint64_t end = 0;
  for (const Leaf& leaf : by_offset) {
    const auto refuse = [&](const std::string& cause) {
      return Refuse(reason::kInvalidRecordLayout, absl::StrCat("field ", leaf.ToString(), cause));
    };
    if (!IsInteger(leaf.type)) return refuse(" is not an integer");
    if (leaf.offset < end) return refuse(" overlaps another");
    end = uint64_t{leaf.offset} + WidthOf(leaf.type);
    if (end > stride) return refuse(absl::StrCat(" leaves a record of ", stride, " bytes"));
  }
  return RecordLayout(std::move(leaves), stride);
}

absl::StatusOr<size_t> RecordLayout::Length(size_t bytes) const {
  if (bytes % stride_ == 0) return bytes / stride_;
  return Refuse(reason::kRecordLayoutMismatch,
                absl::StrCat(bytes, " bytes are not whole records of ", ToString()));
}

std::string RecordLayout::ToString() const {
  const auto append = [](std::string* text, const Leaf& leaf) { *text += leaf.ToString(); };
  return absl::StrCat("{", absl::StrJoin(leaves_, ", ", append), "} in ", stride_, " bytes");
}

absl::Status CheckSameLayout(const std::string& parameter, const RecordLayout& expected,
                             const RecordLayout& declared) {
  if (expected == declared) return absl::OkStatus();
  return Refuse(reason::kRecordLayoutMismatch,
                absl::StrCat("parameter ", parameter, " takes ", expected.ToString(),
                             " but was given ", declared.ToString()));
}

absl::StatusOr<size_t> Scatter(const RecordLayout& layout, std::span<const std::byte> records,
                               std::span<const std::span<std::byte>> columns) {
  RULECOV_ASSIGN_OR_RETURN(const size_t length, SharedLength(layout, records.size(), columns));
  for (size_t i = 0; length > 0 && i < columns.size(); ++i) {
    const Leaf& leaf = layout.leaves()[i];
    CopyScalars(leaf.type, length, records.data() + leaf.offset, layout.stride(), columns[i].data(),
                WidthOf(leaf.type));
  }
  return length;
}

absl::Status Gather(const RecordLayout& layout, std::span<const std::span<const std::byte>> columns,
                    std::span<std::byte> records) {
  RULECOV_ASSIGN_OR_RETURN(const size_t length, SharedLength(layout, records.size(), columns));
  for (size_t i = 0; length > 0 && i < columns.size(); ++i) {
    const Leaf& leaf = layout.leaves()[i];
    CopyScalars(leaf.type, length, columns[i].data(), WidthOf(leaf.type),
                records.data() + leaf.offset, layout.stride());
  }
  return absl::OkStatus();
}

}  // namespace rulecov
