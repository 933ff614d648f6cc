#include "tests/gpu/doubles/fake_memory.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstring>

#include "cuda/memory.h"

namespace rulecov::gpu {
namespace {

constexpr size_t kAddressSpace = size_t{16} << 30;

#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
constexpr size_t kRedZone = 256;
#else
constexpr size_t kRedZone = 0;
#endif

}  // namespace

FakeMemory::Access::Access(FakeMemory& memory) : memory_(memory) {
  mprotect(memory_.base_, memory_.used_, PROT_READ | PROT_WRITE);
}

FakeMemory::Access::~Access() { mprotect(memory_.base_, memory_.used_, PROT_NONE); }

FakeMemory::FakeMemory()
    : base_(static_cast<std::byte*>(mmap(nullptr, kAddressSpace, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {}

FakeMemory::~FakeMemory() {
  ASAN_UNPOISON_MEMORY_REGION(base_, used_);
  munmap(base_, kAddressSpace);
}

std::byte* FakeMemory::Allocate(size_t bytes) {
  std::byte* const address = base_ + used_;
  used_ += AlignedSize(bytes) + kRedZone;
  const Access access(*this);
  std::memset(address, 0xA5, bytes);
  ASAN_POISON_MEMORY_REGION(address + bytes, base_ + used_ - (address + bytes));
  live_[address] = bytes;
  live_bytes_ += bytes;
  return address;
}

void FakeMemory::Free(std::byte* address) {
  const size_t bytes = live_.at(address);
  ASAN_POISON_MEMORY_REGION(address, bytes);
  live_.erase(address);
  live_bytes_ -= bytes;
}

bool FakeMemory::Holds(const void* address, size_t bytes) const {
  const auto* const first = static_cast<const std::byte*>(address);
  auto allocation = live_.upper_bound(first);
  if (allocation == live_.begin()) return false;
  --allocation;
  return first + bytes <= allocation->first + allocation->second;
}

}  // namespace rulecov::gpu
