#include "core/tensor/members.h"

#include <algorithm>

namespace rulecov {
namespace {

absl::Status RefuseMember(size_t member, const std::string& cause) {
  return Refuse(reason::kInvalidComposite, absl::StrCat("member ", member, " ", cause));
}

// Returns why member `position` cannot be part of a partition or an overlay, or null.
const char* MemberFault(const Tensor& head, size_t position) {
  const layout::Composite& composite = *head.layout.As<layout::Composite>();
  const Tensor& member = head.members[position];
  if (IsGroup(member) || member.record) return "is a group or records, which have no cells";
  if (!member.shard || member.shard->parent_shape != head.shape) {
    return "needs a shard whose parent has the composite's shape";
  }
  if (member.type != head.type) return "needs the composite's element type";
  if (!member.name.empty()) return "has a name, which only the members of a group take";
  if (member.as_mask && !head.as_mask) return "is a mask, and its composite is not";
  if (member.is_base != (composite.rule == layout::Composition::kOverlay && position == 0)) {
    return "has the wrong role: an overlay's first member is its base, and no other is";
  }
  if (member.is_base && member.shape != head.shape) return "is a base that does not span the shape";
  // The format's rule has it clear its whole box, and the format's example only its entries.
  if (IsSparse(member) && composite.combine == layout::Combine::kReplace) {
    return "is sparse, so what it replaces is ambiguous";
  }
  const bool adds_entries = IsSparse(member) && composite.combine == layout::Combine::kAdd;
  return IsSparse(member) == IsSparse(head) || adds_entries ? nullptr : "mixes dense with sparse";
}

bool BoxesOverlap(const Tensor& a, const Tensor& b) {
  for (size_t k = 0; k < a.shape.size(); ++k) {
    const uint64_t first = std::max(a.shard->offset[k], b.shard->offset[k]);
    const uint64_t end = std::min(a.shard->offset[k] + a.shape[k], b.shard->offset[k] + b.shape[k]);
    if (first >= end) return false;
  }
  return true;
}

// Sparse shapes pass 64 bits, and a saturated volume could hide a gap.
std::optional<__uint128_t> ExactVolume(ExtentsView shape) {
  __uint128_t volume = VolumeOf(shape) == 0 ? 0 : 1;
  for (const uint64_t extent : shape) {
    if (__builtin_mul_overflow(volume, extent, &volume)) return std::nullopt;
  }
  return volume;
}

absl::Status CheckCoversOnce(const Tensor& head) {
  std::optional<__uint128_t> uncovered = ExactVolume(head.shape);
  if (!uncovered) return Refuse(reason::kTensorTooLarge, "a partition has 2^128 cells or more");
  for (size_t i = 0; i < head.members.size(); ++i) {
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (BoxesOverlap(head.members[earlier], head.members[i])) {
        return RefuseMember(i, absl::StrCat("of a partition overlaps member ", earlier));
      }
    }
    *uncovered -= *ExactVolume(head.members[i].shape);
  }
  if (*uncovered == 0) return absl::OkStatus();
  return Refuse(reason::kInvalidComposite, "the members of a partition leave a gap");
}

}  // namespace

absl::Status CheckMembers(const Tensor& head) {
  const layout::Composite& composite = *head.layout.As<layout::Composite>();
  if (head.members.size() != composite.member_count) {
    return Refuse(reason::kInvalidComposite, absl::StrCat("a composite of ", composite.member_count,
                                                          " members has ", head.members.size()));
  }
  for (size_t i = 0; i < head.members.size(); ++i) {
    if (IsGroup(head)) {
      if (head.members[i].is_base) return RefuseMember(i, "of a group cannot be a base");
    } else if (const char* fault = MemberFault(head, i)) {
      return RefuseMember(i, fault);
    }
  }
  return composite.rule == layout::Composition::kPartition ? CheckCoversOnce(head)
                                                           : absl::OkStatus();
}

}  // namespace rulecov
