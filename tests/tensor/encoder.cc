#include "tests/tensor/encoder.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/status_macros.h"

namespace rulecov::testing {
namespace {

// What each slot of a buffer holds: an index, or nothing.
using Slots = std::vector<std::optional<Extents>>;

int64_t CellAt(const Array& array, const Extents& index) {
  const auto cell = array.cells.find(index);
  return cell == array.cells.end() ? 0 : cell->second;
}

template <typename T>
std::vector<T> Shuffled(size_t count, Random& random) {
  std::vector<T> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, random);
  return numbers;
}

Encoded Store(const Array& array, TensorLayout::Fields fields, const Slots& slots, Random& random) {
  Encoded encoded = Describe(array.type, array.shape, std::move(fields));
  std::vector<int64_t> elements;
  for (const auto& slot : slots) {
    const bool is_inside = slot && std::ranges::equal(*slot, array.shape, std::less{});
    elements.push_back(is_inside ? CellAt(array, *slot) : static_cast<int64_t>(random()));
  }
  encoded.AddBuffer(array.type, elements);
  return encoded;
}

// Lays out `shape` with its axes nested in the order given, outermost first.
Slots Walk(const Extents& shape, const std::vector<uint32_t>& axes) {
  std::vector<Extents> indices = AllIndices(shape);
  for (size_t level = axes.size(); level-- > 0;) {
    std::ranges::stable_sort(indices, {}, [&](const Extents& index) { return index[axes[level]]; });
  }
  return {indices.begin(), indices.end()};
}

std::vector<uint32_t> Axes(size_t rank, bool reversed) {
  std::vector<uint32_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (reversed) std::ranges::reverse(axes);
  return axes;
}

// Reads the strides off the slots: how far each unit index lies from index zero.
layout::Strided StridesOf(const Slots& slots, const Extents& shape) {
  layout::Strided strided;
  for (size_t k = 0; k < shape.size(); ++k) {
    Extents index(shape.size());
    const auto origin = std::ranges::find(slots, index);
    index[k] = 1;
    strided.strides.push_back(shape[k] > 1 ? std::ranges::find(slots, index) - origin : 99);
  }
  return strided;
}

std::pair<layout::Order, Slots> RandomOrder(const Extents& shape, Random& random) {
  if (random() % 3 == 0) return {layout::RowMajor{}, Walk(shape, Axes(shape.size(), false))};
  if (random() % 2 == 0) return {layout::ColumnMajor{}, Walk(shape, Axes(shape.size(), true))};
  const Slots slots = Walk(shape, Shuffled<uint32_t>(shape.size(), random));
  return {StridesOf(slots, shape), slots};
}

// The curve as the textbook draws it: four quadrants, the first and last of them turned.
Slots HilbertCurve(uint64_t side) {
  if (side == 1) return {Extents{0, 0}};
  const uint64_t half = side / 2;
  const Slots quadrant = HilbertCurve(half);
  Slots curve;
  for (int part = 0; part < 4; ++part) {
    for (const auto& slot : quadrant) {
      const uint64_t x = (*slot)[0];
      const uint64_t y = (*slot)[1];
      const Extents places[] = {
          {y, x}, {x, y + half}, {x + half, y + half}, {side - 1 - y, half - 1 - x}};
      curve.emplace_back(places[part]);
    }
  }
  return curve;
}

std::vector<std::pair<Extents, int64_t>> Nonzeros(const Array& array) {
  std::vector<std::pair<Extents, int64_t>> entries(array.cells.begin(), array.cells.end());
  std::erase_if(entries, [](const auto& entry) { return entry.second == 0; });
  return entries;
}

Encoded StoreSparse(const Array& array, TensorLayout::Fields fields,
                    const std::vector<int64_t>& values,
                    const std::vector<std::vector<int64_t>>& indices, Random& random) {
  Encoded encoded = Describe(array.type, array.shape, std::move(fields));
  encoded.tensor.index_type = random() % 2 == 0 ? ScalarType::kUint64 : ScalarType::kInt32;
  encoded.AddBuffer(array.type, values);
  for (const auto& buffer : indices) encoded.AddBuffer(encoded.tensor.index_type, buffer);
  return encoded;
}

template <typename Fields>
Encoded EncodeCompressed(const Array& array, size_t major, Random& random) {
  std::vector<int64_t> values;
  std::vector<int64_t> minors;
  std::vector<int64_t> pointers{0};
  const auto entries = Nonzeros(array);
  for (uint64_t line = 0; line < array.shape[major]; ++line) {
    for (const auto& [index, value] : entries) {
      if (index[major] != line) continue;
      values.push_back(value);
      minors.push_back(index[1 - major]);
    }
    pointers.push_back(values.size());
  }
  return StoreSparse(array, Fields{values.size()}, values, {minors, pointers}, random);
}

Encoded EncodeBox(const Array& array, const Extents& corner, const Extents& shape, Encoder* encode,
                  Random& random) {
  Array box{array.type, shape};
  for (const Extents& index : AllIndices(shape)) {
    Extents place = index;
    for (size_t k = 0; k < place.size(); ++k) place[k] += corner[k];
    box.cells[index] = CellAt(array, place);
  }
  Encoded member = encode(box, random);
  member.tensor.shard = {array.shape, corner};
  return member;
}

Encoded EncodePartition(const Array& array, const std::vector<Encoder*>& encoders, Random& random) {
  Encoded head =
      Describe(array.type, array.shape, layout::Composite{layout::Composition::kPartition, {}, 2});
  const size_t axis = random() % array.shape.size();
  Extents corner(array.shape.size());
  Extents first = array.shape;
  Extents second = array.shape;
  corner[axis] = first[axis] = Between(random, 0, array.shape[axis]);
  second[axis] -= first[axis];
  head.AddMember(EncodeBox(array, corner, second, encoders[random() % encoders.size()], random));
  head.AddMember(EncodeBox(array, Extents(corner.size()), first,
                           encoders[random() % encoders.size()], random));
  return head;
}

// Splits the cells of a random box between the base and one correction.
Encoded EncodeOverlay(const Array& array, layout::Combine combine, Encoder* encode_base,
                      Encoder* encode_patch, Random& random) {
  Extents corner;
  Extents shape;
  for (const uint64_t extent : array.shape) {
    corner.push_back(Between(random, 0, extent / 2));
    shape.push_back(Between(random, 0, extent - corner.back()));
  }
  Array base = array;
  Array patch = array;
  for (Extents index : AllIndices(shape)) {
    for (size_t k = 0; k < index.size(); ++k) index[k] += corner[k];
    const int64_t cell = CellAt(array, index);
    const bool cancels = cell == 0 && IsInteger(array.type) && IsSigned(array.type);
    base.cells[index] = cancels ? 3 : static_cast<int64_t>(random() % 2) * (cell > 0);
    if (combine == layout::Combine::kAdd) patch.cells[index] = cell - base.cells[index];
  }
  Encoded head = Describe(array.type, array.shape,
                          layout::Composite{layout::Composition::kOverlay, combine, 2});
  head.AddMember(EncodeBox(base, Extents(shape.size()), array.shape, encode_base, random));
  head.tensor.members[0].is_base = true;
  head.AddMember(EncodeBox(patch, corner, shape, encode_patch, random));
  return head;
}

}  // namespace

void Encoded::AddBuffer(ScalarType type, const std::vector<int64_t>& elements) {
  std::string bytes;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (type != ScalarType::kBool) {
      bytes.append(reinterpret_cast<const char*>(&elements[i]), WidthOf(type));
      continue;
    }
    if (i % 8 == 0) bytes.push_back(0);
    bytes.back() |= (elements[i] & 1) << i % 8;
  }
  tensor.buffer_sizes.push_back(bytes.size());
  data += bytes;
}

void Encoded::AddMember(Encoded member) {
  tensor.members.push_back(std::move(member.tensor));
  data += member.data;
}

uint64_t Between(Random& random, uint64_t least, uint64_t most) {
  return least + random() % (most - least + 1);
}

std::vector<Extents> AllIndices(const Extents& shape) {
  std::vector<Extents> indices{{}};
  for (const uint64_t extent : shape) {
    std::vector<Extents> longer;
    for (const Extents& prefix : indices) {
      for (uint64_t i = 0; i < extent; ++i) longer.emplace_back(prefix).push_back(i);
    }
    indices = std::move(longer);
  }
  return indices;
}

Encoded Describe(ScalarType type, Extents shape, TensorLayout::Fields fields) {
  return {{type, std::move(shape),
           TensorLayout::Make(std::move(fields), Strictness::kPermissive).value()}};
}

Encoded EncodeRowMajor(const Array& array, Random& random) {
  return Store(array, layout::RowMajor{}, Walk(array.shape, {}), random);
}

Encoded EncodeColumnMajor(const Array& array, Random& random) {
  return Store(array, layout::ColumnMajor{}, Walk(array.shape, Axes(array.shape.size(), true)),
               random);
}

// A view into a larger array, with its axes permuted and some of them reversed.
Encoded EncodeStrided(const Array& array, Random& random) {
  Extents padded = array.shape;
  for (uint64_t& extent : padded) extent += Between(random, 1, 2);
  Slots slots = Walk(padded, Shuffled<uint32_t>(padded.size(), random));
  for (size_t k = 0; k < padded.size(); ++k) {
    if (random() % 2 == 0) continue;
    for (auto& slot : slots) (*slot)[k] = padded[k] - 1 - (*slot)[k];
  }
  auto origin = std::ranges::find(slots, Extents(padded.size())) - slots.begin();
  for (; origin % 8 != 0; ++origin) slots.emplace(slots.begin());
  Encoded encoded = Store(array, StridesOf(slots, padded), slots, random);
  encoded.tensor.byte_offset =
      array.type == ScalarType::kBool ? origin / 8 : origin * WidthOf(array.type);
  return encoded;
}

// Builds outwards from the smallest tile, copying it into each place of the next grid.
Encoded EncodeTiled(const Array& array, Random& random) {
  Extents tile(array.shape.size());
  for (uint64_t& extent : tile) extent = Between(random, 1, 3);
  auto [inner, slots] = RandomOrder(tile, random);
  layout::Tiled tiled{{}, inner};
  for (uint64_t levels = Between(random, 1, 3); levels-- > 0;) {
    Extents grid(tile.size());
    for (size_t k = 0; k < grid.size(); ++k) {
      grid[k] = levels > 0 ? Between(random, 1, 2) : (array.shape[k] + tile[k] - 1) / tile[k];
    }
    const auto [outer, places] = RandomOrder(grid, random);
    tiled.levels.insert(tiled.levels.begin(), {tile, outer});
    Slots larger;
    for (const auto& place : places) {
      for (auto slot : slots) {
        for (size_t k = 0; k < grid.size(); ++k) (*slot)[k] += (*place)[k] * tile[k];
        larger.push_back(slot);
      }
    }
    slots = larger;
    for (size_t k = 0; k < grid.size(); ++k) tile[k] *= grid[k];
  }
  return Store(array, tiled, slots, random);
}

// Deals the bits of each slot's number out to the dimensions.
Encoded EncodeMorton(const Array& array, Random& random) {
  layout::Morton morton;
  for (const uint64_t extent : array.shape) morton.bits.push_back(std::bit_width(extent | 1));
  const size_t rank = array.shape.size();
  Slots slots(uint64_t{1} << (std::ranges::max(morton.bits) * rank));
  for (uint64_t slot = 0; slot < slots.size(); ++slot) {
    slots[slot] = Extents(rank);
    for (size_t bit = 0; slot >> bit != 0; ++bit)
      (*slots[slot])[bit % rank] += (slot >> bit & 1) << bit / rank;
  }
  return Store(array, morton, slots, random);
}

Encoded EncodeHilbert(const Array& array, Random& random) {
  const auto order = static_cast<uint32_t>(std::countr_zero(array.shape[0]));
  return Store(array, layout::Hilbert{order, 2}, HilbertCurve(array.shape[0]), random);
}

Encoded EncodeCoo(const Array& array, Random& random) {
  auto entries = Nonzeros(array);
  const bool is_sorted = random() % 2 == 0;
  if (!is_sorted) std::ranges::shuffle(entries, random);
  std::vector<int64_t> values;
  std::vector<int64_t> indices;
  for (const auto& [index, value] : entries) {
    values.push_back(value);
    indices.insert(indices.end(), index.begin(), index.end());
  }
  return StoreSparse(array, layout::Coo{values.size(), is_sorted}, values, {indices}, random);
}

Encoded EncodeCsr(const Array& array, Random& random) {
  return EncodeCompressed<layout::Csr>(array, 0, random);
}

Encoded EncodeCsc(const Array& array, Random& random) {
  return EncodeCompressed<layout::Csc>(array, 1, random);
}

Encoded EncodeCsf(const Array& array, Random& random) {
  const size_t rank = array.shape.size();
  const auto modes = Shuffled<uint32_t>(rank, random);
  std::map<Extents, int64_t> paths;
  for (const auto& [index, value] : Nonzeros(array)) {
    Extents path;
    for (const uint32_t mode : modes) path.push_back(index[mode]);
    paths[path] = value;
  }
  std::vector<int64_t> values;
  std::vector<std::vector<int64_t>> buffers(2 * rank);
  buffers[0] = {0};
  Extents previous;
  for (const auto& [path, value] : paths) {
    for (size_t level = std::ranges::mismatch(path, previous).in1 - path.begin(); level < rank;
         ++level) {
      buffers[2 * level + 1].push_back(path[level]);
      if (level + 1 < rank) buffers[2 * level + 2].push_back(buffers[2 * level + 3].size());
    }
    values.push_back(value);
    previous = path;
  }
  for (size_t level = 0; level < rank; ++level)
    buffers[2 * level].push_back(buffers[2 * level + 1].size());
  return StoreSparse(array, layout::Csf{values.size(), modes}, values, buffers, random);
}

Encoded EncodePaged(const Array& array, Random& random) {
  const uint64_t rows = array.shape[0];
  const uint64_t arity = array.shape[1];
  layout::BlockPaged paged{.page_size = static_cast<uint32_t>(Between(random, 1, 4)),
                           .num_pages = rows + 1,
                           .index_type = static_cast<uint32_t>(random() % 2)};
  const auto free_pages = Shuffled<int64_t>(paged.num_pages, random);
  std::vector<int64_t> pool(paged.num_pages * paged.page_size * arity, 77);
  std::vector<int64_t> table;
  std::vector<int64_t> pointers{0};
  Extents lengths;
  for (uint64_t row = 0; row < rows; ++paged.num_seqs) {
    lengths.push_back(Between(random, 0, rows - row));
    for (uint64_t token = 0; token < lengths.back(); ++token, ++row) {
      if (token % paged.page_size == 0) table.push_back(free_pages[table.size()]);
      const uint64_t slot = table.back() * paged.page_size + token % paged.page_size;
      for (uint64_t k = 0; k < arity; ++k) pool[slot * arity + k] = CellAt(array, {row, k});
    }
    pointers.push_back(table.size());
  }
  const uint64_t heads = arity % 2 == 0 ? 2 : 1;
  Encoded encoded = Describe(array.type, {rows, heads, arity / heads}, paged);
  if (paged.num_seqs > 1 && table.size() * paged.page_size != rows)
    encoded.tensor.sequence_lengths = lengths;
  const ScalarType index_type = paged.index_type == 0 ? ScalarType::kUint32 : ScalarType::kUint64;
  encoded.AddBuffer(array.type, pool);
  encoded.AddBuffer(index_type, table);
  encoded.AddBuffer(index_type, pointers);
  return encoded;
}

// Unaligned fields in a random order, each of the array's type or of the widest with its sign.
Encoded EncodeRecords(const Array& array, Random& random) {
  std::vector<Leaf> leaves(array.shape[1]);
  uint32_t stride = 0;
  for (const size_t k : Shuffled<size_t>(leaves.size(), random)) {
    const ScalarType widest = IsSigned(array.type) ? ScalarType::kInt64 : ScalarType::kUint64;
    leaves[k] = {"field", random() % 2 == 0 ? widest : array.type, stride};
    stride += WidthOf(leaves[k].type) + random() % 3;
  }
  Encoded encoded = Describe({}, {array.shape[0]}, layout::RowMajor{});
  encoded.data.assign(array.shape[0] * stride, 'x');
  for (const Extents& index : AllIndices(array.shape)) {
    const int64_t cell = CellAt(array, index);
    const Leaf& leaf = leaves[index[1]];
    std::memcpy(&encoded.data[index[0] * stride + leaf.offset], &cell, WidthOf(leaf.type));
  }
  encoded.tensor.record = RecordLayout::Make(leaves, stride).value();
  encoded.tensor.buffer_sizes = {encoded.data.size()};
  return encoded;
}

Encoded EncodeDensePartition(const Array& array, Random& random) {
  return EncodePartition(array, {EncodeStrided, EncodeTiled, EncodeReplaceOverlay}, random);
}

Encoded EncodeSparsePartition(const Array& array, Random& random) {
  return EncodePartition(array, {EncodeCoo, EncodeSparseOverlay}, random);
}

Encoded EncodeReplaceOverlay(const Array& array, Random& random) {
  return EncodeOverlay(array, layout::Combine::kReplace, EncodeColumnMajor, EncodeStrided, random);
}

Encoded EncodeAddOverlay(const Array& array, Random& random) {
  return EncodeOverlay(array, layout::Combine::kAdd, EncodeDensePartition,
                       random() % 2 == 0 ? EncodeRowMajor : EncodeCoo, random);
}

Encoded EncodeSparseOverlay(const Array& array, Random& random) {
  return EncodeOverlay(array, layout::Combine::kAdd, EncodeCoo, EncodeCoo, random);
}

absl::StatusOr<DataSource> Decode(const Encoded& encoded, TableRole role,
                                  std::vector<uint32_t> coded_columns) {
  RULECOV_ASSIGN_OR_RETURN(
      const CheckedTable table,
      CheckedTable::Make({"t", role, std::move(coded_columns), encoded.tensor}));
  // A vector has no spare byte, so the sanitizer sees a read past the end.
  const std::vector<char> data(encoded.data.begin(), encoded.data.end());
  DataSource source;
  const std::vector<ValueId> code_ids{source.values.Intern(std::string_view("zero")),
                                      source.values.Intern(std::string_view("one"))};
  RULECOV_RETURN_IF_ERROR(table.Read(std::as_bytes(std::span(data)), code_ids, source,
                                     [](uint64_t) { return absl::OkStatus(); }));
  return source;
}

Tuples TuplesOf(const DataSource& source, const Rows& rows) {
  Tuples tuples(rows.count);
  for (const auto& column : rows.columns) {
    for (size_t row = 0; row < column.size(); ++row)
      tuples.at(row).push_back(CopyOf(source.values[column[row]]));
  }
  return tuples;
}

}  // namespace rulecov::testing
