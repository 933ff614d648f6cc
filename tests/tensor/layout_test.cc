#include "core/tensor/layout.h"

#include <gtest/gtest.h>

namespace rulecov::layout {
namespace {

TensorLayout Permissive(TensorLayout::Fields fields) {
  return TensorLayout::Make(std::move(fields), Strictness::kPermissive).value();
}

Tiled Tiles(const std::vector<Extents>& shapes, Order inner = RowMajor{}) {
  Tiled tiled{{}, std::move(inner)};
  for (const Extents& shape : shapes) tiled.levels.push_back({shape, RowMajor{}});
  return tiled;
}

TEST(Layout, EveryVariantHasItsTagBuffersAndVirtuality) {
  const std::vector<std::tuple<TensorLayout::Fields, int, std::optional<uint32_t>>> variants{
      {RowMajor{}, 0x01, 1},
      {ColumnMajor{}, 0x02, 1},
      {Strided{{1}}, 0x03, 1},
      {Tiles({{2}}), 0x04, 1},
      {Morton{{1}}, 0x05, 1},
      {Coo{}, 0x06, 2},
      {Csr{}, 0x07, 3},
      {Csc{}, 0x08, 3},
      {Csf{0, {2, 0, 1}}, 0x09, 7},
      {BlockPaged{}, 0x0A, 3},
      {Composite{}, 0x0B, std::nullopt},
      {Hilbert{}, 0x40, 1},
      {PrivateExtension{0xF3}, 0xF3, std::nullopt},
      {Unknown{0x41}, 0x41, std::nullopt}};
  for (const auto& [fields, tag, buffers] : variants) {
    const TensorLayout made = Permissive(fields);
    EXPECT_EQ(made.tag(), tag);
    EXPECT_EQ(made.buffer_count(), buffers) << tag;
    EXPECT_EQ(made.is_virtual(), tag == 0x0B);
    EXPECT_EQ(made == TensorLayout(), tag == 0x01);
    EXPECT_EQ(HasReason(TensorLayout::Make(fields).status(), reason::kOpaqueLayout), tag > 0x40);
  }
}

TEST(Layout, OffsetsEqualThePublishedValues) {
  const std::vector<std::tuple<TensorLayout::Fields, Extents, Extents, int64_t>> cases{
      {RowMajor{}, {}, {}, 0},
      {RowMajor{}, {3, 4}, {1, 2}, 6},
      {RowMajor{}, {3, 4}, {2, 3}, 11},
      {RowMajor{}, {2, 3, 4}, {1, 1, 2}, 18},
      {ColumnMajor{}, {3, 4}, {1, 2}, 7},
      {ColumnMajor{}, {3, 4}, {2, 3}, 11},
      {ColumnMajor{}, {2, 3, 4}, {1, 2, 3}, 23},
      {Strided{{-4, 1}}, {3, 4}, {2, 3}, -5},
      {Strided{{1, 3}}, {3, 4}, {1, 2}, 7},
      {Strided{{0, 1}}, {5, 4}, {3, 2}, 2},
      {Tiles({{2, 4}}), {6, 8}, {3, 5}, 29},
      {Tiles({{2, 4}}, ColumnMajor{}), {6, 8}, {3, 5}, 27},
      {Tiles({{4, 4}, {2, 2}}), {8, 8}, {3, 5}, 27},
      {Tiles({{2, 2}}), {5, 3}, {4, 2}, 20},
      {Morton{{2, 2}}, {4, 4}, {2, 3}, 14},
      {Morton{{2, 2}}, {4, 4}, {3, 0}, 5},
      {Morton{{1, 1, 1}}, {2, 2, 2}, {0, 1, 1}, 6},
      {Morton{{3, 1}}, {8, 2}, {7, 1}, 23},
      {Hilbert{2, 2}, {4, 4}, {0, 1}, 3},
      {Hilbert{2, 2}, {4, 4}, {2, 1}, 13},
      {Hilbert{2, 2}, {4, 4}, {3, 0}, 15},
      {Hilbert{2, 3}, {4, 4, 4}, {1, 2, 3}, 22}};
  for (const auto& [fields, shape, index, offset] : cases) {
    EXPECT_EQ(Permissive(fields).ElementOffset(index, shape).value(), offset)
        << Permissive(fields).name() << ExtentsText(index);
  }
}

TEST(Layout, ConstructorsRefuseUnsoundFields) {
  const std::vector<TensorLayout::Fields> unsound{
      Strided{std::vector<int64_t>(65)},
      Tiles({}),
      Tiles({{0}}),
      Tiles({{3, 3}, {2, 2}}),
      Tiles({{2, 2}, {2}}),
      Tiles(std::vector<Extents>(9, {1})),
      Tiles({{2, 2}}, Strided{{1}}),
      Morton{},
      Morton{{2, 0}},
      Morton{{33, 1}},
      Hilbert{0, 2},
      Hilbert{1, 1},
      Hilbert{1U << 31, 2},
      Csf{0, {0, 1}},
      Csf{0, {0, 1, 1}},
      BlockPaged{.page_size = 0},
      BlockPaged{.paged_axis = 1},
      BlockPaged{.kv_role = 3},
      BlockPaged{.index_type = 2},
      Composite{Composition::kGroup, Combine::kAdd},
      Composite{Composition::kOverlay, Combine::kNone, 1},
      Composite{Composition::kOverlay, Combine::kAdd, 0},
      Composite{Composition::kGroup, Combine::kNone, UINT32_MAX},
      Composite{Composition{4}},
      PrivateExtension{0xFF},
      PrivateExtension{0x1F0},
      Unknown{0x00},
      Unknown{0x07},
      Unknown{0x40},
      Unknown{0xF0},
      Unknown{0xFF}};
  for (size_t i = 0; i < unsound.size(); ++i) {
    EXPECT_TRUE(HasReason(TensorLayout::Make(unsound[i], Strictness::kPermissive).status(),
                          reason::kInvalidLayout))
        << i;
  }
}

TEST(Layout, ShapesAreValidated) {
  const std::vector<std::tuple<TensorLayout::Fields, Extents, Extents>> fitting_and_not{
      {RowMajor{}, Extents(64, 1), Extents(65, 1)},
      {ColumnMajor{}, {0}, {}},
      {Strided{{1}}, {3}, {3, 4}},
      {Tiles({{2}}), {3}, {3, 4}},
      {Morton{{2, 1}}, {4, kUnresolvedExtent}, {5, 2}},
      {Hilbert{2, 2}, {kUnresolvedExtent, 4}, {3, 4}},
      {Coo{}, {1}, {}},
      {Csr{}, {1, 1}, {1}},
      {Csc{}, {1, 1}, {1, 1, 1}},
      {Csf{0, {0, 1, 2}}, {1, 1, 1}, {1, 1, 1, 1}},
      {BlockPaged{}, {1, 1, 1}, {1, 1}},
      {Composite{}, {1}, {}}};
  for (const auto& [fields, fitting, unfitting] : fitting_and_not) {
    const TensorLayout made = Permissive(fields);
    EXPECT_TRUE(made.ValidateAgainstShape(fitting).ok()) << made.name();
    EXPECT_TRUE(HasReason(made.ValidateAgainstShape(unfitting), reason::kLayoutShapeMismatch))
        << made.name();
  }
  EXPECT_TRUE(Permissive(Unknown{}).ValidateAgainstShape({}).ok());
}

TEST(Layout, OffsetsThatDoNotExistAreTypedRefusals) {
  const std::vector<std::tuple<TensorLayout::Fields, Extents, Reason>> cases{
      {Coo{}, {2, 2}, reason::kLayoutRequiresMultiBuffer},
      {BlockPaged{}, {2, 2, 2}, reason::kLayoutRequiresMultiBuffer},
      {Composite{}, {2, 2}, reason::kVirtualLayout},
      {Composite{Composition{0xF0}}, {2, 2}, reason::kOpaqueLayout},
      {Unknown{}, {2, 2}, reason::kOpaqueLayout},
      {RowMajor{}, {2, 1}, reason::kIndexOutOfRange},
      {RowMajor{}, {2}, reason::kIndexOutOfRange},
      {RowMajor{}, {kUnresolvedExtent, 2}, reason::kLayoutShapeMismatch},
      {RowMajor{}, {1ULL << 32, 1ULL << 32}, reason::kTensorTooLarge},
      {Strided{{INT64_MIN, 1}}, {2, 2}, reason::kTensorTooLarge},
      {Tiles({{1ULL << 40, 1ULL << 40}}), {2, 2}, reason::kTensorTooLarge},
      {Hilbert{32, 2}, {1ULL << 32, 1ULL << 32}, reason::kTensorTooLarge}};
  for (const auto& [fields, shape, reason] : cases) {
    const absl::Status status = Permissive(fields).ElementOffset(Extents{1, 1}, shape).status();
    EXPECT_TRUE(HasReason(status, reason)) << status;
  }
}

}  // namespace
}  // namespace rulecov::layout
