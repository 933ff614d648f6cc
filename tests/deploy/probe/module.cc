// Linked as the library for Python is. It uses what an older libstdc++ lacks, and throws through
// oneTBB, which runs on that older one.

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstdio>
#include <format>
#include <print>
#include <stdexcept>
#include <thread>

namespace {

class Refusal : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

void ThrowFromWorker() {
  const auto caller = std::this_thread::get_id();
  tbb::parallel_for(0, 2, [&](int /*task*/) {
    if (std::this_thread::get_id() != caller) throw Refusal(std::format("{:.2f}", 0.5));
    while (!tbb::is_current_task_group_canceling()) std::this_thread::yield();
  });
}

}  // namespace

extern "C" void RulecovProbe() {
  // Even a machine with one core then has a worker.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
  tbb::task_arena arena(2);
  try {
    arena.execute(ThrowFromWorker);
  } catch (const Refusal& refusal) {
    std::println("caught {} from a worker", refusal.what());
  }
  try {
    tbb::parallel_for(0, 1, /*step=*/0, [](int /*task*/) {});
  } catch (const std::invalid_argument&) {
    std::println("caught invalid_argument from oneTBB");
  }
  std::fflush(stdout);
}
