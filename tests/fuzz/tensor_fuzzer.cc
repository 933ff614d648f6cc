// Reads tensors of every layout from arbitrary descriptions and data.
// Links: rulecov_tensor

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

#include "core/tensor/table.h"

namespace rulecov {
namespace {

// Makes descriptions that are mostly consistent, so that many reach the code that reads data.
class TensorMaker {
 public:
  explicit TensorMaker(FuzzedDataProvider& input) : input_(input) {}

  TensorTable Table() {
    TensorTable table{"t", static_cast<TableRole>(Byte() % 3)};
    if (Rarely()) table.coded_columns = Numbers<uint32_t>(1);
    table.tensor = MakeTensor(Numbers<uint64_t>(Byte() % 5), Type(), 0);
    return table;
  }

 private:
  uint8_t Byte() { return input_.ConsumeIntegral<uint8_t>(); }
  bool Rarely() { return Byte() >= 240; }
  uint32_t Small() { return static_cast<uint32_t>(Number()); }
  ScalarType Type() {
    return Rarely() ? ScalarType::kBool : static_cast<ScalarType>(0x10 + Byte() % 9);
  }

  // Small, or near a power of two where arithmetic overflows.
  uint64_t Number() {
    const uint8_t choice = Byte();
    if (choice < 224) return choice % 8;
    if (choice < 240) return -uint64_t{choice % 8U};
    return (uint64_t{1} << Byte() % 64) - choice % 2;
  }

  template <typename T>
  std::vector<T> Numbers(size_t count) {
    std::vector<T> numbers(Rarely() ? Byte() % 5 : count);
    for (T& number : numbers) number = static_cast<T>(Number());
    return numbers;
  }

  layout::Order MakeOrder(size_t rank) {
    if (Byte() % 2 == 0) return layout::Strided{Numbers<int64_t>(rank)};
    return Byte() % 2 == 0 ? layout::Order(layout::RowMajor{}) : layout::ColumnMajor{};
  }

  TensorLayout::Fields MakeFields(uint32_t rank) {
    switch (Byte() % 14) {
      case 0:
        return layout::RowMajor{};
      case 1:
        return layout::ColumnMajor{};
      case 2:
        return layout::Strided{Numbers<int64_t>(rank)};
      case 3: {
        layout::Tiled tiled{std::vector<layout::TileLevel>(1 + Byte() % 3), MakeOrder(rank)};
        for (auto& level : tiled.levels) level = {Numbers<uint64_t>(rank), MakeOrder(rank)};
        return tiled;
      }
      case 4:
        return layout::Morton{Numbers<uint32_t>(rank)};
      case 5:
        return layout::Coo{Number(), Byte() % 2 == 0};
      case 6:
        return layout::Csr{Number()};
      case 7:
        return layout::Csc{Number()};
      case 8:
        return layout::Csf{Number(), Numbers<uint32_t>(rank)};
      case 9:
        return layout::BlockPaged{.page_size = Small(),
                                  .num_pages = Number(),
                                  .num_seqs = Small(),
                                  .index_type = Byte() % 2U};
      case 10:
        return layout::Composite{layout::Composition{Byte() % 4U}, layout::Combine{Byte() % 3U},
                                 Byte() % 4U};
      case 11:
        return layout::Hilbert{Small(), rank};
      case 12:
        return layout::PrivateExtension{Byte()};
      default:
        return layout::Unknown{Byte()};
    }
  }

  Tensor MakeTensor(const Extents& shape, ScalarType type, uint32_t depth) {
    Tensor tensor{type, shape,
                  TensorLayout::Make(MakeFields(shape.size()), Strictness::kPermissive)
                      .value_or(TensorLayout())};
    tensor.buffer_sizes.resize(tensor.layout.buffer_count().value_or(0));
    for (uint64_t& size : tensor.buffer_sizes) size = Rarely() ? Number() : Byte();
    tensor.as_mask = depth == 0 && Byte() % 2 == 1;
    tensor.index_type = Type();
    if (Rarely()) tensor.byte_offset = Number();
    if (Rarely()) tensor.sequence_lengths = Numbers<uint64_t>(2);
    if (Rarely()) tensor.name = "member";
    if (Rarely()) {
      const auto record =
          RecordLayout::Make({{"a", Type(), Small()}, {"b", Type(), Small()}}, Small());
      if (record.ok()) tensor.record = *record;
    }
    const auto* composite = tensor.layout.As<layout::Composite>();
    for (uint32_t i = 0; composite != nullptr && i < composite->member_count && depth < 4; ++i) {
      const bool spans = Byte() % 2 == 0;
      Tensor& member = tensor.members.emplace_back(
          MakeTensor(spans ? shape : Numbers<uint64_t>(shape.size()), type, depth + 1));
      member.is_base = i == 0 && composite->rule == layout::Composition::kOverlay;
      if (!Rarely())
        member.shard = {shape, spans ? Extents(shape.size()) : Numbers<uint64_t>(shape.size())};
    }
    return tensor;
  }

  FuzzedDataProvider& input_;
};

void AbortUnlessSound(const Signature& signature, const Rows& rows, const ValueTable& values) {
  if (rows.count > 0 && rows.columns.size() != signature.arity) std::abort();
  for (const auto& column : rows.columns) {
    if (column.size() != rows.count) std::abort();
    if (!column.empty() && std::ranges::max(column) >= values.size()) std::abort();
  }
}

void FuzzTensor(FuzzedDataProvider& input) {
  const auto table = CheckedTable::Make(TensorMaker(input).Table(), /*max_cells=*/1 << 12);
  if (!table.ok() && !RefusalOf(table.status())) std::abort();
  if (!table.ok() || table->data_bytes() > 1 << 16) return;
  std::vector<std::byte> data(table->data_bytes());
  if (!data.empty()) input.ConsumeData(data.data(), data.size());
  DataSource source;
  const std::vector<ValueId> code_ids(3, source.values.Intern(std::string_view("coded")));
  const absl::Status status =
      table->Read(data, code_ids, source, [](uint64_t) { return absl::OkStatus(); });
  if (!status.ok() && !RefusalOf(status)) std::abort();
  if (!status.ok()) return;
  for (const auto& [signature, rows] : source.relations)
    AbortUnlessSound(signature, rows, source.values);
  for (const auto& [signature, examples] : source.examples) {
    AbortUnlessSound(signature, examples.positives, source.values);
    AbortUnlessSound(signature, examples.negatives, source.values);
  }
}

}  // namespace
}  // namespace rulecov

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  rulecov::FuzzTensor(input);
  return 0;
}
