#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "core/base/require.h"

namespace rulecov {

static_assert(std::endian::native == std::endian::little, "buffers are read as they travel");

// The values are the type tags of the Hurray tensor format.
enum class ScalarType : uint8_t {
  kInt8 = 0x10,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kBool = 0x20,  // Eight to a byte, lowest bit first.
};

constexpr bool IsInteger(ScalarType type) {
  return type >= ScalarType::kInt8 && type <= ScalarType::kUint64;
}

constexpr uint32_t WidthOf(ScalarType type) {
  RULECOV_REQUIRE(IsInteger(type));
  return 1U << (static_cast<int>(type) % 8 / 2);
}
constexpr bool IsSigned(ScalarType type) {
  RULECOV_REQUIRE(IsInteger(type));
  return static_cast<int>(type) % 2 == 0;
}

template <std::integral T>
inline constexpr ScalarType kScalarTypeOf = static_cast<ScalarType>(
    static_cast<int>(ScalarType::kInt8) + 2 * std::countr_zero(sizeof(T)) + std::is_unsigned_v<T>);

// "i8" to "u64", or "bool".
inline std::string NameOf(ScalarType type) {
  if (type == ScalarType::kBool) return "bool";
  if (!IsInteger(type)) return "type " + std::to_string(static_cast<int>(type));
  return (IsSigned(type) ? "i" : "u") + std::to_string(8 * WidthOf(type));
}

// Calls `visit` with a zero of the C++ type that `type` names.
template <typename Visitor>
auto VisitInteger(ScalarType type, Visitor&& visit) {
  switch (WidthOf(type)) {
    case 1:
      return IsSigned(type) ? visit(int8_t{}) : visit(uint8_t{});
    case 2:
      return IsSigned(type) ? visit(int16_t{}) : visit(uint16_t{});
    case 4:
      return IsSigned(type) ? visit(int32_t{}) : visit(uint32_t{});
    default:
      return IsSigned(type) ? visit(int64_t{}) : visit(uint64_t{});
  }
}

template <std::integral T>
T LoadUnaligned(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

}  // namespace rulecov
