#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <iterator>
#include <vector>

// The part of oneTBB that rulecov uses, on plain threads. ThreadSanitizer cannot see how the
// packaged library orders its tasks, and would report each as a race.
namespace tbb {

namespace info {
inline int default_concurrency() { return 3; }
}  // namespace info

template <typename Index, typename Run>
void parallel_for(Index first, Index end, const Run& run) {
  std::atomic<Index> next = first;
  const auto work = [&] {
    for (Index i = next.fetch_add(1, std::memory_order_relaxed); i < end;
         i = next.fetch_add(1, std::memory_order_relaxed)) {
      run(i);
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<size_t>(end - first, info::default_concurrency())) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

template <typename Range, typename Run>
void parallel_for_each(Range& range, const Run& run) {
  parallel_for(size_t{0}, std::size(range), [&](size_t i) { run(range[i]); });
}

template <typename Iterator>
void parallel_sort(Iterator first, Iterator end) {
  std::sort(first, end);
}

struct task_arena {
  explicit task_arena(int /*threads*/) {}
  static void initialize(int /*threads*/) {}
  static void terminate() {}
  static void execute(const auto& run) { run(); }
};

namespace this_task_arena {
void isolate(const auto& run) { run(); }
}  // namespace this_task_arena

struct global_control {
  enum parameter { max_allowed_parallelism };
  global_control(parameter /*kind*/, int /*value*/) {}
};

}  // namespace tbb
