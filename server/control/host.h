#pragma once

#include <cstddef>
#include <filesystem>

namespace rulecov {

struct HostLimits {
  int cores = 1;
  size_t memory_bytes = 0;
};

// What this process may use: the machine, cut down by CPU affinity and by every cgroup (v1 or v2)
// above the process. `root` is where /proc and /sys are.
HostLimits ReadHostLimits(const std::filesystem::path& root = "/");

size_t ResidentBytes();

// Has malloc reuse freed memory, up to a small part of the budget. By default it returns each large
// buffer to the system, and the page faults of the next request then cost more than copying it
// does.
void KeepFreedMemory(int threads, size_t budget_bytes);

// Gives freed memory back to the system if the process holds more than `most_bytes`.
void TrimHeapPast(size_t most_bytes);

// Takes the page faults of the first requests' buffers now. Call it after KeepFreedMemory.
void WarmHeap();

}  // namespace rulecov
