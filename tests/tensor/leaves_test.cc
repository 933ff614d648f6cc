#include "core/tensor/leaves.h"

#include <gtest/gtest.h>

#include <array>

namespace rulecov {
namespace {

struct Mixed {
  int8_t small;
  uint64_t large;
  int16_t middle;

  friend bool operator==(const Mixed&, const Mixed&) = default;
};

RecordLayout MixedLayout() {
  return *RecordLayout::Make(
      {RULECOV_LEAF(Mixed, large), RULECOV_LEAF(Mixed, small), RULECOV_LEAF(Mixed, middle)},
      sizeof(Mixed));
}

TEST(Leaves, ScatterThenGatherRestoresTheRecords) {
  const std::array<Mixed, 2> records{{{-1, 1ULL << 63, 300}, {2, 5, -300}}};
  std::array<uint64_t, 2> large{};
  std::array<int8_t, 2> small{};
  std::array<int16_t, 2> middle{};
  const std::vector<std::span<std::byte>> columns{std::as_writable_bytes(std::span(large)),
                                                  std::as_writable_bytes(std::span(small)),
                                                  std::as_writable_bytes(std::span(middle))};
  EXPECT_EQ(Scatter(MixedLayout(), std::as_bytes(std::span(records)), columns).value(), 2);
  EXPECT_EQ(large, (std::array<uint64_t, 2>{1ULL << 63, 5}));
  EXPECT_EQ(small, (std::array<int8_t, 2>{-1, 2}));
  EXPECT_EQ(middle, (std::array<int16_t, 2>{300, -300}));

  std::array<Mixed, 2> restored{};
  const std::vector<std::span<const std::byte>> filled(columns.begin(), columns.end());
  ASSERT_TRUE(Gather(MixedLayout(), filled, std::as_writable_bytes(std::span(restored))).ok());
  EXPECT_EQ(restored, records);
}

TEST(Leaves, RefusesPartialRecordsAndShortOrMissingColumns) {
  std::vector<std::byte> records(2 * sizeof(Mixed));
  std::vector<std::byte> room(15);
  const auto is_refused = [&](size_t record_bytes, size_t column_count) {
    const std::vector<std::span<std::byte>> columns(column_count, room);
    return HasReason(
        Scatter(MixedLayout(), std::span(records).first(record_bytes), columns).status(),
        reason::kRecordLayoutMismatch);
  };
  EXPECT_FALSE(is_refused(sizeof(Mixed), 3));
  EXPECT_TRUE(is_refused(sizeof(Mixed), 2));
  EXPECT_TRUE(is_refused(sizeof(Mixed) + 1, 3));
  EXPECT_TRUE(is_refused(2 * sizeof(Mixed), 3));
}

TEST(Leaves, RefusesUnsoundLayouts) {
  const std::vector<std::vector<Leaf>> unsound{
      {},
      {{"a", ScalarType::kBool, 0}},
      {{"a", ScalarType::kInt64, 1}},
      {{"a", ScalarType::kInt16, UINT32_MAX}},
      {{"a", ScalarType::kInt8, 3}, {"b", ScalarType::kInt32, 0}}};
  for (const auto& leaves : unsound) {
    EXPECT_TRUE(HasReason(RecordLayout::Make(leaves, 8).status(), reason::kInvalidRecordLayout));
  }
}

TEST(Leaves, AMismatchPrintsBothLayouts) {
  EXPECT_TRUE(CheckSameLayout("rows", MixedLayout(), MixedLayout()).ok());
  const RecordLayout other = *RecordLayout::Make({{"large", ScalarType::kInt32, 0}}, 4);
  EXPECT_EQ(CheckSameLayout("rows", MixedLayout(), other).message(),
            "parameter rows takes {large:u64@8, small:i8@0, middle:i16@16} in 24 bytes but was "
            "given {large:i32@0} in 4 bytes");
}

}  // namespace
}  // namespace rulecov
