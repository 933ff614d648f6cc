#include "core/base/work_memory.h"

namespace rulecov {

void WorkMemory::Take(size_t bytes) {
  const MutexLock lock(mutex_);
  if (const size_t total = used() + bytes; !cover_(total)) {
    has_run_short_ = true;
    throw MemoryShortage(total);
  }
  used_ += bytes;
}

// Plain operator new aligns enough for the engine's types, and the programs give it huge pages.
void* WorkMemory::do_allocate(size_t bytes, size_t /*alignment*/) {
  Take(bytes);
  return operator new(bytes);
}

void WorkMemory::do_deallocate(void* block, size_t bytes, size_t /*alignment*/) {
  operator delete(block);
  Give(bytes);
}

}  // namespace rulecov
