#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// All that the back end asks of the CUDA runtime. Any thread may call it. A call that ran out of
// memory returns RESOURCE_EXHAUSTED; after any other error the device is not to be trusted.
namespace rulecov::gpu {

struct Kernels;

// A queue of device work, run in order. Only Drain waits, and it may report earlier calls' errors.
class Stream {
 public:
  virtual ~Stream() = default;

  // Host memory must stay untouched until the stream has been drained.
  virtual absl::Status Upload(std::span<const std::byte> host, std::byte* device) = 0;
  virtual absl::Status Download(const std::byte* device, std::span<std::byte> host) = 0;
  virtual absl::Status Zero(std::span<std::byte> device) = 0;
  // Copies the arguments before it returns. Blocks have kBlockSize threads.
  virtual absl::Status Launch(const void* kernel, uint32_t blocks, void** arguments) = 0;

  virtual absl::Status Mark() = 0;
  // Holds later work back until the other stream has reached its latest mark, if it has one.
  virtual absl::Status WaitForMark(Stream& other) = 0;
  virtual absl::Status Drain() = 0;
};

enum class MemoryKind : uint8_t { kDevice, kPinned };

struct GpuFacts {
  std::string name;
  size_t free_bytes = 0;
  uint32_t resident_warps = 0;  // How many the chip holds at once.
};

class Gpu {
 public:
  virtual ~Gpu() = default;

  // Creates the context. It comes before any other call.
  virtual absl::StatusOr<GpuFacts> Open() = 0;
  virtual const Kernels& kernels() const = 0;
  virtual absl::StatusOr<std::unique_ptr<Stream>> MakeStream() = 0;

  // These two may wait for the whole device.
  virtual absl::StatusOr<std::byte*> Allocate(MemoryKind kind, size_t bytes) = 0;
  virtual absl::Status Free(MemoryKind kind, std::byte* address) = 0;
};

// The visible devices in order, or why there are none.
absl::StatusOr<std::vector<std::unique_ptr<Gpu>>> FindGpus();

}  // namespace rulecov::gpu
