#include "tests/gpu/doubles/warp_shim.h"

#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

#include "cuda/kernel.h"

namespace rulecov::gpu::shim {
namespace {

class Warp {
 public:
  static Warp& Get() {
    static Warp warp;
    return warp;
  }

  void Run(uint32_t warp, uint32_t blocks, const std::function<void()>& kernel) {
    kernel_ = &kernel;
    position_.block = {warp / kWarpsPerBlock};
    position_.blocks = {blocks};
    do {
      waiting_ = 0;
      exchanged_ = offered_;
      for (current_ = 0; current_ < kWarpSize; ++current_) {
        position_.thread = {warp % kWarpsPerBlock * kWarpSize + current_};
        swapcontext(&scheduler_, &threads_[current_]);
      }
    } while (waiting_ == kWarpSize);
    if (waiting_ == 0) return;
    std::fputs("only some threads of a warp reached a collective\n", stderr);
    std::abort();
  }

  std::array<uint32_t, kWarpSize> Exchange(uint32_t value) {
    offered_[current_] = value;
    ++waiting_;
    Yield();
    return exchanged_;
  }

  const Position& position() const { return position_; }

 private:
  static constexpr size_t kStackBytes = size_t{128} << 10;

  Warp() : stacks_(kWarpSize * kStackBytes) {
    for (uint32_t i = 0; i < kWarpSize; ++i) Prepare(threads_[i], &stacks_[i * kStackBytes]);
  }

  static void Prepare(ucontext_t& thread, std::byte* stack) {
    getcontext(&thread);
    thread.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
    makecontext(&thread, ServeKernels, 0);
    // Otherwise AddressSanitizer forgets the stack's red zones, slowly, at every switch.
    thread.uc_stack = {};
  }

  static void ServeKernels() {
    while (true) {
      (*Get().kernel_)();
      Get().Yield();
    }
  }

  void Yield() { swapcontext(&threads_[current_], &scheduler_); }

  std::vector<std::byte> stacks_;
  std::array<ucontext_t, kWarpSize> threads_{};
  ucontext_t scheduler_{};
  const std::function<void()>* kernel_ = nullptr;
  Position position_;
  uint32_t current_ = 0;
  uint32_t waiting_ = 0;
  std::array<uint32_t, kWarpSize> offered_{};
  std::array<uint32_t, kWarpSize> exchanged_{};
};

}  // namespace

const Position& CurrentPosition() { return Warp::Get().position(); }

void RunGrid(uint32_t blocks, uint32_t seed, const std::function<void()>& kernel) {
  std::vector<uint32_t> warps(size_t{blocks} * kWarpsPerBlock);
  std::iota(warps.begin(), warps.end(), 0);
  std::ranges::shuffle(warps, std::minstd_rand(seed));
  for (const uint32_t warp : warps) Warp::Get().Run(warp, blocks, kernel);
}

std::array<uint32_t, kWarpSize> Exchange(uint32_t value) { return Warp::Get().Exchange(value); }

}  // namespace rulecov::gpu::shim
