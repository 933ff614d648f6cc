// The programs' operator new: malloc, with huge pages asked for under large blocks. Most
// distributions give them only on request, and without them page faults take a fifth of an upload.

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

void* operator new(size_t size) {
  constexpr size_t kHugePage = 2 << 20;
  auto* const block = static_cast<char*>(std::malloc(size));
  if (block == nullptr) throw std::bad_alloc();
  if (size >= 2 * kHugePage) {
    const size_t skipped = -reinterpret_cast<uintptr_t>(block) % kHugePage;
    madvise(block + skipped, (size - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
