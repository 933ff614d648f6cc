#include "proto/wire/batch.h"

#include <array>

#include "core/base/status_macros.h"
#include "proto/wire/arrays.h"
#include "proto/wire/values.h"

namespace rulecov {
namespace {

// An array of FlatBatch and its namesake in the message.
struct BatchArray {
  const char* name;
  std::vector<uint32_t> FlatBatch::* array;
  const std::string& (v1::FlatBatch::*bytes)() const;
  std::string* (v1::FlatBatch::*mutable_bytes)();
};

// clang-format off
#define RULECOV_BATCH_ARRAY(name) \
  BatchArray{#name, &FlatBatch::name, &v1::FlatBatch::name, &v1::FlatBatch::mutable_##name}
// clang-format on
constexpr std::array kBatchArrays{
    RULECOV_BATCH_ARRAY(head_arities),        RULECOV_BATCH_ARRAY(join_counts),
    RULECOV_BATCH_ARRAY(body_offsets),        RULECOV_BATCH_ARRAY(body_lengths),
    RULECOV_BATCH_ARRAY(head_slots),          RULECOV_BATCH_ARRAY(atom_slots),
    RULECOV_BATCH_ARRAY(atom_arities),        RULECOV_BATCH_ARRAY(binding_offsets),
    RULECOV_BATCH_ARRAY(binding_codes),       RULECOV_BATCH_ARRAY(constant_positions),
    RULECOV_BATCH_ARRAY(constant_slots),      RULECOV_BATCH_ARRAY(negated_atoms),
    RULECOV_BATCH_ARRAY(comparison_patterns), RULECOV_BATCH_ARRAY(comparison_kinds),
    RULECOV_BATCH_ARRAY(comparison_offsets),
};
#undef RULECOV_BATCH_ARRAY

absl::StatusOr<std::vector<std::string>> DecodeNames(const v1::Values& values) {
  std::vector<std::string> names;
  names.reserve(ValueCount(values));
  RULECOV_RETURN_IF_ERROR(VisitValues(values, [&](ValueView value) {
    if (const auto* name = std::get_if<std::string_view>(&value)) names.emplace_back(*name);
  }));
  if (names.size() != ValueCount(values)) {
    return Refuse(reason::kMalformedMessage, "the name of a relation or head is not a symbol");
  }
  return names;
}

absl::StatusOr<std::vector<Signature>> DecodeRelations(const v1::FlatBatch& message) {
  RULECOV_ASSIGN_OR_RETURN(auto names, DecodeNames(message.relation_names()));
  std::vector<uint32_t> arities;
  RULECOV_RETURN_IF_ERROR(DecodeArray(message.relation_arities(), "relation_arities", arities));
  if (arities.size() != names.size()) {
    return Refuse(reason::kMalformedMessage, "each relation needs one name and one arity");
  }
  std::vector<Signature> relations(names.size());
  for (size_t slot = 0; slot < names.size(); ++slot) {
    relations[slot] = {std::move(names[slot]), arities[slot]};
  }
  return relations;
}

}  // namespace

void EncodeBatch(const FlatBatch& batch, v1::FlatBatch& message) {
  for (const Signature& relation : batch.relations) {
    AppendValue(relation.name, *message.mutable_relation_names());
    AppendArray(std::array{relation.arity}, *message.mutable_relation_arities());
  }
  for (const std::string& name : batch.head_names) AppendValue(name, *message.mutable_head_names());
  for (const Value& value : batch.constants) {
    AppendValue(ViewOf(value), *message.mutable_constants());
  }
  for (const BatchArray& field : kBatchArrays) {
    const std::vector<uint32_t>& array = batch.*field.array;
    if (!array.empty()) AppendArray(array, *(message.*field.mutable_bytes)());
  }
}

absl::StatusOr<FlatBatch> DecodeBatch(const v1::FlatBatch& message) {
  FlatBatch batch;
  RULECOV_ASSIGN_OR_RETURN(batch.relations, DecodeRelations(message));
  RULECOV_ASSIGN_OR_RETURN(batch.head_names, DecodeNames(message.head_names()));
  RULECOV_RETURN_IF_ERROR(VisitValues(
      message.constants(), [&](ValueView value) { batch.constants.push_back(CopyOf(value)); }));
  for (const BatchArray& field : kBatchArrays) {
    RULECOV_RETURN_IF_ERROR(DecodeArray((message.*field.bytes)(), field.name, batch.*field.array));
  }
  return batch;
}

size_t DecodedBytes(const v1::FlatBatch& message) {
  // A value is held as a string, and again in a hash table if the dataset lacks it.
  constexpr size_t kBytesPerValue = 192;
  const size_t values = ValueCount(message.relation_names()) + ValueCount(message.head_names()) +
                        ValueCount(message.constants());
  return 2 * message.ByteSizeLong() + kBytesPerValue * values;
}

size_t ArrayBytes(const FlatBatch& batch) {
  size_t total = 0;
  for (const BatchArray& field : kBatchArrays) total += std::span(batch.*field.array).size_bytes();
  return total;
}

}  // namespace rulecov
