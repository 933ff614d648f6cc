#include "server/control/host.h"

#include <malloc.h>
#include <oneapi/tbb/info.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace rulecov {
namespace {

// The positive numbers that a file starts with; "max" and -1 mean no limit, and end the list.
std::vector<int64_t> ReadNumbers(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<int64_t> numbers;
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void ApplyCgroup(const std::filesystem::path& folder, HostLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const int64_t bytes : ReadNumbers(folder / name)) {
      limits.memory_bytes = std::min<size_t>(limits.memory_bytes, bytes);
    }
  }
  std::vector<int64_t> quota_and_period;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    std::ranges::copy(ReadNumbers(folder / name), std::back_inserter(quota_and_period));
  }
  if (quota_and_period.size() == 2) {
    const int64_t cores = (quota_and_period[0] - 1) / quota_and_period[1] + 1;
    limits.cores = static_cast<int>(std::min<int64_t>(limits.cores, cores));
  }
}

}  // namespace

HostLimits ReadHostLimits(const std::filesystem::path& root) {
  HostLimits limits{tbb::info::default_concurrency(),
                    static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  std::ifstream cgroups(root / "proc/self/cgroup");
  // Each line is "number:controllers:path".
  for (std::string line; std::getline(cgroups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / fields[1];
    ApplyCgroup(folder, limits);
    for (const auto& step : std::filesystem::path(fields[2]).relative_path()) {
      ApplyCgroup(folder /= step, limits);
    }
  }
  return limits;
}

size_t ResidentBytes() {
  const std::vector<int64_t> pages = ReadNumbers("/proc/self/statm");
  return pages.size() < 2 ? 0 : pages[1] * sysconf(_SC_PAGESIZE);
}

void KeepFreedMemory(int threads, size_t budget_bytes) {
  // Each call has a thread, but only `threads` of them compute at once.
  mallopt(M_ARENA_MAX, threads);
  // Even malloc_trim leaves this much at the end of each arena.
  const auto kept =
      static_cast<int>(std::clamp<size_t>(budget_bytes / 16 / threads, 256 << 10, 32 << 20));
  mallopt(M_TRIM_THRESHOLD, kept);
  mallopt(M_MMAP_THRESHOLD, kept / 2);
}

void TrimHeapPast(size_t most_bytes) {
  if (ResidentBytes() > most_bytes) malloc_trim(0);
}

void WarmHeap() {
  constexpr size_t kHugePage = 2 << 20;
  constexpr size_t kBytes = 6 * kHugePage;
  void* const block = std::aligned_alloc(kHugePage, kBytes);
  madvise(block, kBytes, MADV_HUGEPAGE);
  if (block != nullptr) explicit_bzero(block, kBytes);
  std::free(block);
}

}  // namespace rulecov
