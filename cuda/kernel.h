#pragma once

#include <cstddef>
#include <cstdint>

// How a kernel describes its parameters. Host and device code share this header.
namespace rulecov::gpu {

inline constexpr uint32_t kWarpSize = 32;
inline constexpr uint32_t kWarpsPerBlock = 4;
inline constexpr uint32_t kBlockSize = kWarpSize * kWarpsPerBlock;

// A record lists its fields once, as a template: Fields<uint32_t> is the host's struct, and
// Fields<uint32_t*> is its leaves on the device.
template <template <typename> class Fields, typename Leaf>
struct Leaves {
  using Record = Fields<uint32_t>;

  Fields<Leaf*> leaves;
  uint32_t length;
};

template <template <typename> class Fields>
using In = Leaves<Fields, const uint32_t>;

// Its leaves start out as zeros.
template <template <typename> class Fields>
using Out = Leaves<Fields, uint32_t>;

template <size_t kSize>
struct ParameterName {
  constexpr ParameterName(const char (&literal)[kSize]) {
    for (size_t i = 0; i < kSize; ++i) text[i] = literal[i];
  }

  char text[kSize] = {};
};

template <ParameterName kLiteral, typename T>
struct Parameter {
  using Type = T;
  static constexpr const char* kName = kLiteral.text;
};

// The one positional list of a kernel's parameters. The compiler holds the kernel's signature and
// every call to it, and a launch takes names and record layouts from it.
template <typename... Parameters>
struct Kernel {
  void (*entry)(typename Parameters::Type...);
};

}  // namespace rulecov::gpu
