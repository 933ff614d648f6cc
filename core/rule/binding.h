#pragma once

#include <cstdint>
#include <optional>

namespace rulecov {

// What an argument of a flat atom is bound to.
struct Binding {
  enum class Kind : uint8_t { kHead, kJoin };

  Kind kind = Kind::kHead;
  uint8_t index = 0;

  friend bool operator==(const Binding&, const Binding&) = default;
};

// A binding code: bit 31 set is a join variable and clear is a head position; bits 0 to 7 are the
// index; the rest are reserved and zero.
inline constexpr uint32_t kJoinBit = 1U << 31;
inline constexpr uint32_t kBindingIndexMask = 0xFF;

constexpr uint32_t EncodeBinding(Binding binding) {
  return (binding.kind == Binding::Kind::kJoin ? kJoinBit : 0) | binding.index;
}

// Returns nothing for a code that sets a reserved bit.
constexpr std::optional<Binding> DecodeBinding(uint32_t code) {
  if ((code & ~(kJoinBit | kBindingIndexMask)) != 0) return std::nullopt;
  return Binding{(code & kJoinBit) != 0 ? Binding::Kind::kJoin : Binding::Kind::kHead,
                 static_cast<uint8_t>(code & kBindingIndexMask)};
}

}  // namespace rulecov
