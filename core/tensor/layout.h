#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/extents.h"
#include "core/tensor/reasons.h"

// The layouts of the Hurray 1.0 (draft) tensor format. docs/layouts.md has the formulas.
namespace rulecov {

inline constexpr uint32_t kMaxRank = 64;
inline constexpr uint32_t kMaxNesting = 8;  // Of tiles, and of composites.

namespace layout {

struct RowMajor {
  bool operator==(const RowMajor&) const = default;
};

struct ColumnMajor {
  bool operator==(const ColumnMajor&) const = default;
};

struct Strided {
  std::vector<int64_t> strides;
  bool operator==(const Strided&) const = default;
};

using Order = std::variant<RowMajor, ColumnMajor, Strided>;

struct TileLevel {
  Extents tile_shape;
  Order outer;  // Of these tiles, within the tensor or within a tile of the level before.
  bool operator==(const TileLevel&) const = default;
};

struct Tiled {
  std::vector<TileLevel> levels;  // Largest tiles first.
  Order inner;                    // Of the elements within a tile of the last level.
  bool operator==(const Tiled&) const = default;
};

struct Morton {
  std::vector<uint32_t> bits;
  bool operator==(const Morton&) const = default;
};

struct Coo {
  uint64_t nnz = 0;
  bool is_sorted = false;
  bool operator==(const Coo&) const = default;
};

struct Csr {
  uint64_t nnz = 0;
  bool operator==(const Csr&) const = default;
};

struct Csc {
  uint64_t nnz = 0;
  bool operator==(const Csc&) const = default;
};

struct Csf {
  uint64_t nnz = 0;
  std::vector<uint32_t> mode_order;
  bool operator==(const Csf&) const = default;
};

struct BlockPaged {
  uint32_t page_size = 1;
  uint64_t num_pages = 0;
  uint32_t paged_axis = 0;
  uint32_t num_seqs = 0;
  uint32_t kv_role = 2;               // 0 key, 1 value, 2 generic.
  uint32_t layer_index = UINT32_MAX;  // None.
  uint32_t index_type = 0;            // 0 u32, 1 u64.
  bool operator==(const BlockPaged&) const = default;
};

enum class Composition : uint32_t { kPartition = 1, kOverlay, kGroup };
enum class Combine : uint32_t { kNone, kReplace, kAdd };

struct Composite {
  Composition rule = Composition::kPartition;
  Combine combine = Combine::kNone;
  uint32_t member_count = 0;
  bool operator==(const Composite&) const = default;
};

struct Hilbert {
  uint32_t order = 1;
  uint32_t rank = 2;
  bool operator==(const Hilbert&) const = default;
};

struct PrivateExtension {
  uint32_t tag = 0xF0;
  uint64_t id = 0;
  std::string data;
  bool operator==(const PrivateExtension&) const = default;
};

struct Unknown {
  uint32_t tag = 0x0C;
  std::string data;
  bool operator==(const Unknown&) const = default;
};

}  // namespace layout

// A permissive reader keeps a layout whose meaning it does not know, to describe it.
enum class Strictness { kStrict, kPermissive };

// A layout whose fields agree with one another. The default is row-major.
class TensorLayout {
 public:
  using Fields = std::variant<layout::RowMajor, layout::ColumnMajor, layout::Strided, layout::Tiled,
                              layout::Morton, layout::Coo, layout::Csr, layout::Csc, layout::Csf,
                              layout::BlockPaged, layout::Composite, layout::Hilbert,
                              layout::PrivateExtension, layout::Unknown>;

  enum class Kind { kDense, kSparse, kPaged, kVirtual, kOpaque };

  TensorLayout() = default;
  static absl::StatusOr<TensorLayout> Make(Fields fields,
                                           Strictness strictness = Strictness::kStrict);

  // The fields, or null if the layout is of another variant.
  template <typename Variant>
  const Variant* As() const {
    return std::get_if<Variant>(&fields_);
  }

  uint8_t tag() const;
  const char* name() const;
  Kind kind() const;
  // Nothing for a virtual layout, and for one whose buffers are not known.
  std::optional<uint32_t> buffer_count() const;
  bool is_virtual() const { return As<layout::Composite>() != nullptr; }

  // Refuses a layout whose meaning rests on a private agreement or a later format.
  absl::Status CheckReadable() const;
  // Unresolved extents pass.
  absl::Status ValidateAgainstShape(ExtentsView shape) const;
  // In elements from index zero. Only dense layouts have one.
  absl::StatusOr<int64_t> ElementOffset(ExtentsView index, ExtentsView shape) const;

  bool operator==(const TensorLayout&) const = default;

 private:
  Fields fields_;
};

}  // namespace rulecov
