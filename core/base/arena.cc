#include "core/base/arena.h"

#include <sys/mman.h>

#include <algorithm>

namespace rulecov {
namespace {

constexpr size_t kSmallBlock = size_t{64} << 10;
constexpr size_t kHugePage = size_t{2} << 20;
// From here on, one huge page costs less than the page faults of the small blocks it replaces.
constexpr size_t kHugePagesFrom = size_t{256} << 10;

}  // namespace

void Arena::Grow(size_t bytes) {
  const bool huge = bytes_ + bytes >= kHugePagesFrom;
  const size_t unit = huge ? kHugePage : kSmallBlock;
  // Room for several more of a large table keeps the unused end of each block small.
  const size_t wanted = std::max(bytes, std::min(4 * bytes, bytes_ / 4)) + kReadableSlack;
  const size_t size = (wanted + unit - 1) / unit * unit;
  charge_.Add(size);
  const std::align_val_t alignment{huge ? kHugePage : kReadableSlack};
  void* const block = blocks_.emplace_back(operator new(size, alignment), Free{alignment}).get();
  if (huge) madvise(block, size, MADV_HUGEPAGE);
  next_ = static_cast<std::byte*>(block);
  end_ = next_ + size - kReadableSlack;
  bytes_ += size;
}

}  // namespace rulecov
