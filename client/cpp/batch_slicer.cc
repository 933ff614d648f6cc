#include "client/cpp/batch_slicer.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace rulecov {

// Each function returns false where an offset leaves its array or a size is past its bound.
class BatchSlicer::Builder {
 public:
  Builder(const BatchSlicer& slicer, size_t patterns) : slicer_(slicer), from_(slicer.batch_) {
    slice_.relations = from_.relations;
    slice_.head_names = from_.head_names;
    for (const auto array :
         {&FlatBatch::head_arities, &FlatBatch::join_counts, &FlatBatch::body_offsets,
          &FlatBatch::body_lengths, &FlatBatch::head_slots, &FlatBatch::atom_slots,
          &FlatBatch::atom_arities, &FlatBatch::binding_offsets, &FlatBatch::binding_codes}) {
      (slice_.*array).reserve((from_.*array).size() * patterns / from_.size());
    }
  }

  bool AddPattern(uint32_t pattern) {
    const size_t first = from_.body_offsets[pattern];
    const size_t length = from_.body_lengths[pattern];
    if (length > kMaxBodyAtoms || first + length > from_.atom_slots.size()) return false;
    slice_.body_offsets.push_back(slice_.atom_slots.size());
    for (size_t atom = first; atom < first + length; ++atom) {
      if (!AddAtom(atom)) return false;
    }
    if (!AddComparisons(pattern)) return false;
    slice_.head_arities.push_back(from_.head_arities[pattern]);
    slice_.join_counts.push_back(from_.join_counts[pattern]);
    slice_.body_lengths.push_back(length);
    if (!from_.head_slots.empty()) slice_.head_slots.push_back(from_.head_slots[pattern]);
    return true;
  }

  FlatBatch Finish() && { return std::move(slice_); }

 private:
  bool AddAtom(size_t atom) {
    if (slicer_.negated_[atom]) slice_.negated_atoms.push_back(slice_.atom_slots.size());
    slice_.atom_slots.push_back(from_.atom_slots[atom]);
    slice_.atom_arities.push_back(from_.atom_arities[atom]);
    slice_.binding_offsets.push_back(slice_.binding_codes.size());
    return AddArguments(from_.binding_offsets[atom], from_.atom_arities[atom]);
  }

  bool AddComparisons(uint32_t pattern) {
    const std::vector<uint32_t>& owners = from_.comparison_patterns;
    for (size_t i = std::ranges::lower_bound(owners, pattern) - owners.begin();
         i < owners.size() && owners[i] == pattern; ++i) {
      slice_.comparison_patterns.push_back(slice_.size());
      slice_.comparison_kinds.push_back(from_.comparison_kinds[i]);
      slice_.comparison_offsets.push_back(slice_.binding_codes.size());
      if (!AddArguments(from_.comparison_offsets[i], 2)) return false;
    }
    return true;
  }

  bool AddArguments(size_t first, size_t count) {
    if (count > kMaxAtomArity || first + count > from_.binding_codes.size()) return false;
    for (size_t code = first; code < first + count; ++code) {
      if (!slicer_.constant_at_.empty()) AddConstant(slicer_.constant_at_[code]);
      slice_.binding_codes.push_back(from_.binding_codes[code]);
    }
    return true;
  }

  void AddConstant(uint32_t slot) {
    if (slot == kNoConstant) return;
    const auto [entry, added] = new_slots_.try_emplace(slot, slice_.constants.size());
    if (added) slice_.constants.push_back(from_.constants[slot]);
    slice_.constant_positions.push_back(slice_.binding_codes.size());
    slice_.constant_slots.push_back(entry->second);
  }

  const BatchSlicer& slicer_;
  const FlatBatch& from_;
  FlatBatch slice_;
  absl::flat_hash_map<uint32_t, uint32_t> new_slots_;
};

BatchSlicer::BatchSlicer(const FlatBatch& batch) : batch_(batch), sound_(Index()) {}

bool BatchSlicer::Index() {
  const auto same = [](const auto& first, const auto&... rest) {
    return ((first.size() == rest.size()) && ...);
  };
  const FlatBatch& all = batch_;
  if (all.size() == 0 ||
      !same(all.head_arities, all.join_counts, all.body_offsets, all.body_lengths) ||
      !(all.head_slots.empty() || same(all.head_arities, all.head_slots)) ||
      !same(all.atom_slots, all.atom_arities, all.binding_offsets) ||
      !same(all.constant_positions, all.constant_slots) ||
      !same(all.comparison_patterns, all.comparison_kinds, all.comparison_offsets) ||
      !std::ranges::is_sorted(all.comparison_patterns) ||
      (!all.comparison_patterns.empty() && all.comparison_patterns.back() >= all.size())) {
    return false;
  }
  if (!all.constant_slots.empty()) constant_at_.resize(all.binding_codes.size(), kNoConstant);
  for (size_t i = 0; i < all.constant_slots.size(); ++i) {
    if (all.constant_positions[i] >= constant_at_.size() ||
        all.constant_slots[i] >= all.constants.size()) {
      return false;
    }
    constant_at_[all.constant_positions[i]] = all.constant_slots[i];
  }
  negated_.resize(all.atom_slots.size());
  for (const uint32_t atom : all.negated_atoms) {
    if (atom >= negated_.size()) return false;
    negated_[atom] = true;
  }
  return true;
}

std::optional<FlatBatch> BatchSlicer::Slice(std::span<const uint32_t> patterns) const {
  if (!sound_) return std::nullopt;
  Builder builder(*this, patterns.size());
  for (const uint32_t pattern : patterns) {
    if (!builder.AddPattern(pattern)) return std::nullopt;
  }
  return std::move(builder).Finish();
}

}  // namespace rulecov
