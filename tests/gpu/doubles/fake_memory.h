#pragma once

#include <cstddef>
#include <map>
#include <span>

namespace rulecov::gpu {

// Stands in for device memory. It starts out as rubbish, faults when the host touches it, and has
// red zones under AddressSanitizer. Otherwise its allocations lie side by side, as real ones may.
class FakeMemory {
 public:
  // Makes the memory readable and writable while it lives.
  class Access {
   public:
    explicit Access(FakeMemory& memory);
    Access(const Access&) = delete;
    ~Access();

   private:
    FakeMemory& memory_;
  };

  FakeMemory();
  FakeMemory(const FakeMemory&) = delete;
  ~FakeMemory();

  std::byte* Allocate(size_t bytes);
  void Free(std::byte* address);

  // Whether the range lies within one live allocation.
  bool Holds(const void* address, size_t bytes) const;
  size_t live_bytes() const { return live_bytes_; }

 private:
  std::byte* base_;
  size_t used_ = 0;
  std::map<const std::byte*, size_t> live_;
  size_t live_bytes_ = 0;
};

}  // namespace rulecov::gpu
