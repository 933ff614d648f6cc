#include "core/tensor/table.h"

#include <gmock/gmock.h>

#include "tests/tensor/encoder.h"

namespace rulecov::testing {
namespace {

using enum ScalarType;
using layout::Combine;
using layout::Composition;
using Buffers = std::vector<std::vector<int64_t>>;

// Buffer 0 holds i8, and the others u64.
Encoded Stored(Extents shape, TensorLayout::Fields fields, const Buffers& buffers) {
  Encoded encoded = Describe(kInt8, std::move(shape), std::move(fields));
  for (const auto& buffer : buffers)
    encoded.AddBuffer(encoded.tensor.buffer_sizes.empty() ? kInt8 : kUint64, buffer);
  return encoded;
}

Encoded Vector(const std::vector<int64_t>& cells) {
  return Stored({cells.size()}, layout::RowMajor{}, {cells});
}

// A composite of rank 1, from its members and where each starts.
Encoded Composed(uint64_t length, Composition rule, Combine combine,
                 std::vector<std::pair<uint64_t, Encoded>> members) {
  Encoded head = Describe(kInt8, {length},
                          layout::Composite{rule, combine, static_cast<uint32_t>(members.size())});
  for (auto& [start, member] : members) {
    member.tensor.shard = {{length}, {start}};
    member.tensor.is_base = rule == Composition::kOverlay && head.tensor.members.empty();
    head.AddMember(member);
  }
  return head;
}

void ExpectRefused(const Encoded& encoded, const Reason& reason, const char* words) {
  const absl::Status status = Decode(encoded, TableRole::kFacts).status();
  EXPECT_TRUE(HasReason(status, reason)) << status;
  EXPECT_THAT(std::string(status.message()),
              ::testing::AllOf(::testing::StartsWith("relation t: "), ::testing::HasSubstr(words)));
}

TEST(TensorTable, RefusesAddressesOutsideTheBuffer) {
  const Reason& reason = reason::kBufferSizeMismatch;
  ExpectRefused(Stored({2, 2}, layout::RowMajor{}, {{1, 2, 3}}), reason, "has 3 bytes and needs 4");
  ExpectRefused(Stored({3, 4}, layout::Strided{{-4, 1}}, {std::vector<int64_t>(12)}), reason,
                "at least 8");
  ExpectRefused(Stored({8, 2}, layout::Morton{{3, 1}}, {std::vector<int64_t>(16)}), reason,
                "needs 24");
  ExpectRefused(Stored({2}, layout::Tiled{{{{1}, layout::Strided{{5}}}}}, {{1, 2}}), reason,
                "needs 6");
  ExpectRefused(Stored({2, 2}, layout::Coo{1ULL << 63}, {{1}, {0, 0}}), reason, "buffer 0");
  ExpectRefused(Stored({2, 2}, layout::Csr{1}, {{1}, {0}, {0, 1}}), reason, "buffer 2");
  ExpectRefused(Stored({2, 2}, layout::Csr{}, {{}}), reason, "3 buffers");
  Encoded shifted = Vector({1});
  shifted.tensor.byte_offset = UINT64_MAX;
  ExpectRefused(shifted, reason, "needs");
  Encoded cut = Vector({1, 2});
  cut.data.pop_back();
  ExpectRefused(cut, reason, "2 bytes were described, and 1 came");
}

TEST(TensorTable, RefusesFewBytesThatDescribeAHugeTable) {
  const Reason& reason = reason::kTensorTooLarge;
  ExpectRefused(Stored({1ULL << 50, 2}, layout::Strided{{0, 1}}, {{1, 2}}), reason, "at most");
  ExpectRefused(Stored({1ULL << 28, 2}, layout::Strided{{0, 1}}, {{1, 2}}), reason,
                "2 bytes describe");
  ExpectRefused(Stored({0, 1ULL << 50}, layout::RowMajor{}, {{}}), reason, "16 columns");
  Encoded mask = Stored({1ULL << 40, 1ULL << 40}, layout::Strided{{0, 0}}, {{0}});
  mask.tensor.as_mask = true;
  ExpectRefused(mask, reason, "describe");
  ExpectRefused(
      Stored(
          {1 << 24, 1, 1},
          layout::BlockPaged{.page_size = 1 << 12, .num_pages = 1, .num_seqs = 1, .index_type = 1},
          {std::vector<int64_t>(1 << 12), std::vector<int64_t>(1 << 12), {0, 1 << 12}}),
      reason, "describe");
  const Encoded wide = Stored({1 << 20}, layout::Strided{{0}}, {{0}});
  ExpectRefused(Composed(1 << 20, Composition::kOverlay, Combine::kAdd, {100, {0, wide}}), reason,
                "describe");
  const TensorTable table{.name = "t", .tensor = wide.tensor};
  EXPECT_EQ(CheckedTable::Make(table).value().cells(), 1 << 20);
  EXPECT_TRUE(HasReason(CheckedTable::Make(table, 1000).status(), reason));
}

TEST(TensorTable, RefusesWhatIsNoRelation) {
  ExpectRefused(Stored({1}, layout::Unknown{}, {{1}}), reason::kOpaqueLayout, "0x0C");
  ExpectRefused(Stored({1}, layout::PrivateExtension{}, {{1}}), reason::kOpaqueLayout, "0xF0");
  ExpectRefused(Stored({}, layout::RowMajor{}, {{1}}), reason::kInvalidTensor, "scalar");
  ExpectRefused(Stored({1, 1, 1}, layout::RowMajor{}, {{1}}), reason::kInvalidTensor, "no mask");
  Encoded retyped = Vector({1});
  retyped.tensor.type = kBool;
  ExpectRefused(retyped, reason::kInvalidTensor, "only as a mask");
  retyped.tensor.type = ScalarType{0x03};
  ExpectRefused(retyped, reason::kInvalidTensor, "integers or booleans");
}

TEST(TensorTable, RefusesUnsoundIndexBuffers) {
  const Reason& reason = reason::kInvalidTensorData;
  ExpectRefused(Stored({4}, layout::Coo{1}, {{0}, {2}}), reason, "[2] stores a zero");
  ExpectRefused(Stored({4}, layout::Coo{1}, {{1}, {4}}), reason, "outside shape [4]");
  ExpectRefused(Stored({4}, layout::Coo{3}, {{1, 1, 1}, {2, 0, 2}}), reason, "[2] is repeated");
  ExpectRefused(Stored({4}, layout::Coo{2, true}, {{1, 1}, {2, 0}}), reason, "out of order");
  ExpectRefused(Stored({1, 4}, layout::Csr{2}, {{1, 1}, {3, 3}, {0, 2}}), reason, "slice 0");
  ExpectRefused(Stored({4, 2}, layout::Csc{1}, {{1}, {0}, {0, 9, 1}}), reason, "rise from 0 to 1");
  ExpectRefused(
      Stored({1, 1, 1}, layout::Csf{1, {0, 1, 2}}, {{1}, {0, 1}, {0}, {0}, {0}, {0, 1}, {0}}),
      reason, "pointer array");
}

TEST(TensorTable, PagedRowsShareAPageAndNeedKnownLengths) {
  const layout::BlockPaged paged{.page_size = 2, .num_pages = 1, .num_seqs = 2, .index_type = 1};
  Encoded shared = Stored({3, 1, 1}, paged, {{5, 6}, {0, 0}, {0, 1, 2}});
  ExpectRefused(shared, reason::kInvalidTensorData, "need sequence_lengths");
  shared.tensor.sequence_lengths = {3, 0};
  ExpectRefused(shared, reason::kInvalidTensorData, "sequence 0 has 1 pages for 3 rows");
  shared.tensor.sequence_lengths = {1, 2};
  const DataSource source = Decode(shared).value();
  EXPECT_EQ(TuplesOf(source, source.examples.at({"t", 1}).positives),
            (Tuples{{int64_t{5}}, {int64_t{5}}, {int64_t{6}}}));
  ExpectRefused(Stored({4, 1, 1}, paged, {{5, 6}, {0, 1}, {0, 1, 2}}), reason::kInvalidTensorData,
                "page 1 of 1");
}

TEST(TensorTable, CompositesObeyTheirRule) {
  const Reason& reason = reason::kInvalidComposite;
  const Encoded pair = Vector({100, 2});
  const Encoded sparse = Stored({2}, layout::Coo{1}, {{100}, {0}});
  const auto partition = [](uint64_t length, const Encoded& first, uint64_t start,
                            const Encoded& second) {
    return Composed(length, Composition::kPartition, Combine::kNone, {{0, first}, {start, second}});
  };
  ExpectRefused(partition(4, pair, 1, pair), reason, "overlaps member 0");
  ExpectRefused(partition(5, pair, 3, pair), reason, "gap");
  ExpectRefused(partition(4, pair, UINT64_MAX, pair), reason::kInvalidTensor, "within its parent");
  ExpectRefused(partition(4, pair, 2, sparse), reason, "mixes");
  ExpectRefused(Composed(3, Composition::kOverlay, Combine::kAdd, {{0, pair}}), reason,
                "does not span");
  ExpectRefused(Composed(2, Composition::kOverlay, Combine::kReplace, {{0, pair}, {0, sparse}}),
                reason, "ambiguous");
  for (const Encoded& part : {pair, sparse}) {
    ExpectRefused(Composed(2, Composition::kOverlay, Combine::kAdd, {{0, part}, {0, part}}),
                  reason::kInvalidTensorData, "overflows i8");
  }
  Encoded changed = partition(4, pair, 2, pair);
  changed.tensor.members[1].type = kUint8;
  ExpectRefused(changed, reason, "element type");
  changed.tensor.members.pop_back();
  ExpectRefused(changed, reason, "of 2 members has 1");
  Encoded nested = pair;
  for (uint32_t depth = 0; depth <= kMaxNesting; ++depth) {
    EXPECT_TRUE(Decode(nested).ok());
    nested = Composed(2, Composition::kPartition, Combine::kNone, {{0, nested}});
  }
  ExpectRefused(nested, reason, "8 deep");
}

TEST(TensorTable, AGroupBundlesNamedMembersAndUnitesTheRest) {
  Encoded named = Stored({1, 2}, layout::RowMajor{}, {{3, 4}});
  named.tensor.name = "other";
  Encoded group = Describe({}, {}, layout::Composite{Composition::kGroup, Combine::kNone, 3});
  for (const Encoded& member : {Vector({1}), named, Stored({9}, layout::Coo{1}, {{1}, {8}})})
    group.AddMember(member);
  const DataSource source = Decode(group, TableRole::kFacts).value();
  EXPECT_EQ(TuplesOf(source, source.relations.at({"t", 1})), (Tuples{{int64_t{1}}, {int64_t{8}}}));
  EXPECT_EQ(TuplesOf(source, source.relations.at({"other", 2})),
            (Tuples{{int64_t{3}, int64_t{4}}}));
  group.tensor.members[1].name = "";
  ExpectRefused(group, reason::kInvalidComposite, "one arity");
}

TEST(TensorTable, CodedColumnsStandForOtherValues) {
  Encoded table = Stored({2, 2}, layout::RowMajor{}, {{0, 1, 1, 0}});
  const DataSource source = Decode(table, TableRole::kNegatives, {1}).value();
  EXPECT_EQ(TuplesOf(source, source.examples.at({"t", 2}).negatives),
            (Tuples{{int64_t{0}, "one"}, {int64_t{1}, "zero"}}));
  EXPECT_TRUE(HasReason(Decode(table, TableRole::kFacts, {2}).status(), reason::kInvalidTensor));
  for (const int code : {2, -1}) {
    table.data.back() = static_cast<char>(code);
    EXPECT_TRUE(
        HasReason(Decode(table, TableRole::kFacts, {1}).status(), reason::kInvalidTensorData));
  }
}

TEST(TensorTable, TheCallersBudgetCoversTheRowsAndCanStopTheReading) {
  const Encoded encoded = Stored({1 << 20}, layout::Strided{{0}}, {{7}});
  const CheckedTable table = CheckedTable::Make({.name = "t", .tensor = encoded.tensor}).value();
  const auto read_within = [&](uint64_t left) {
    DataSource source;
    return table.Read(std::as_bytes(std::span(encoded.data)), {}, source, [&](uint64_t bytes) {
      if (bytes > left) return absl::ResourceExhaustedError("full");
      left -= bytes;
      return absl::OkStatus();
    });
  };
  EXPECT_TRUE(absl::IsResourceExhausted(read_within(4 << 20)));
  EXPECT_TRUE(read_within(5 << 20).ok());
}

}  // namespace
}  // namespace rulecov::testing
