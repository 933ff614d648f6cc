#include "tests/gpu/doubles/fake_gpu.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <random>

#include "core/base/status_macros.h"
#include "tests/gpu/doubles/emulated_kernels.h"
#include "tests/gpu/doubles/fake_memory.h"
#include "tests/gpu/doubles/warp_shim.h"

namespace rulecov::gpu {
namespace {

void Require(bool condition, const char* otherwise) {
  if (condition) return;
  std::fprintf(stderr, "fake GPU: %s\n", otherwise);
  std::abort();
}

struct WorkQueue {
  std::deque<std::function<void()>> waiting;
  uint64_t finished = 0;
  uint64_t mark = 0;

  uint64_t end() const { return finished + waiting.size(); }
};

class FakeGpu final : public Gpu {
 public:
  explicit FakeGpu(FakeControls& controls) : controls_(controls) {}
  ~FakeGpu() override { Require(controls_.live_bytes == 0, "memory was not freed"); }

  absl::StatusOr<GpuFacts> Open() override {
    RULECOV_RETURN_IF_ERROR(Enter());
    return GpuFacts{"fake", controls_.memory_bytes, 2 * kWarpsPerBlock};
  }

  const Kernels& kernels() const override { return EmulatedKernels(); }
  absl::StatusOr<std::unique_ptr<Stream>> MakeStream() override;

  absl::StatusOr<std::byte*> Allocate(MemoryKind kind, size_t bytes) override {
    RULECOV_RETURN_IF_ERROR(Enter());
    ++controls_.allocations;
    if (kind == MemoryKind::kPinned) {
      return static_cast<std::byte*>(std::memset(new std::byte[bytes], 0xA5, bytes));
    }
    if (memory_.live_bytes() + bytes > controls_.memory_bytes) return OutOfMemory();
    controls_.live_bytes += bytes;
    return memory_.Allocate(bytes);
  }

  absl::Status Free(MemoryKind kind, std::byte* address) override {
    absl::Status status = EnterWithoutStarving();
    for (WorkQueue& queue : queues_) Drain(queue);
    if (kind == MemoryKind::kPinned) {
      delete[] address;
    } else {
      memory_.Free(address);
      controls_.live_bytes = memory_.live_bytes();
    }
    return status;
  }

 private:
  friend class FakeStream;

  static absl::Status OutOfMemory() { return absl::ResourceExhaustedError("fake: out of memory"); }
  bool broken() const { return controls_.calls > controls_.break_at_call; }

  absl::Status EnterWithoutStarving() {
    ++controls_.calls;
    return broken() ? absl::InternalError("fake: an illegal memory access") : absl::OkStatus();
  }

  absl::Status Enter() {
    RULECOV_RETURN_IF_ERROR(EnterWithoutStarving());
    return controls_.calls - 1 == controls_.starve_call ? OutOfMemory() : absl::OkStatus();
  }

  void Drain(WorkQueue& drained) {
    const FakeMemory::Access access(memory_);
    for (WorkQueue& other : queues_) {
      if (random_() % 2 == 0 && &other != &drained) RunUpTo(other, other.end());
    }
    RunUpTo(drained, drained.end());
  }

  void RunUpTo(WorkQueue& queue, uint64_t end) {
    while (queue.finished < end) {
      if (!broken()) queue.waiting.front()();
      queue.waiting.pop_front();
      ++queue.finished;
      --controls_.queued;
    }
  }

  void RunKernel(const EmulatedCall& call, uint32_t blocks) {
    for (const void* address : call.addresses()) {
      Require(address == nullptr || memory_.Holds(address, 0), "a kernel got a host address");
    }
    ++controls_.kernels_run[std::string(call.name)];
    if (call.name != controls_.skipped_kernel) shim::RunGrid(blocks, random_(), call.run_thread);
  }

  FakeControls& controls_;
  FakeMemory memory_;
  std::deque<WorkQueue> queues_;
  std::minstd_rand random_;
};

class FakeStream final : public Stream {
 public:
  explicit FakeStream(FakeGpu& gpu) : gpu_(gpu), queue_(gpu.queues_.emplace_back()) {}

  absl::Status Upload(std::span<const std::byte> host, std::byte* device) override {
    gpu_.controls_.uploaded_bytes += host.size();
    gpu_.controls_.overlapped_work += gpu_.controls_.queued > queue_.waiting.size() ? 1 : 0;
    return QueueAt(device, host.size(), [=] { std::memcpy(device, host.data(), host.size()); });
  }

  absl::Status Download(const std::byte* device, std::span<std::byte> host) override {
    return QueueAt(device, host.size(), [=] { std::memcpy(host.data(), device, host.size()); });
  }

  absl::Status Zero(std::span<std::byte> device) override {
    return QueueAt(device.data(), device.size(),
                   [=] { std::memset(device.data(), 0, device.size()); });
  }

  absl::Status Launch(const void* kernel, uint32_t blocks, void** arguments) override {
    Require(blocks > 0, "a grid was empty");
    if (gpu_.controls_.on_launch) gpu_.controls_.on_launch();
    return Queue(
        [this, call = BindEmulated(kernel, arguments), blocks] { gpu_.RunKernel(call, blocks); });
  }

  absl::Status Mark() override {
    RULECOV_RETURN_IF_ERROR(gpu_.Enter());
    queue_.mark = queue_.end();
    return absl::OkStatus();
  }

  absl::Status WaitForMark(Stream& other) override {
    WorkQueue& theirs = static_cast<FakeStream&>(other).queue_;
    return Queue([this, &theirs, mark = theirs.mark] { gpu_.RunUpTo(theirs, mark); });
  }

  absl::Status Drain() override {
    absl::Status status = gpu_.EnterWithoutStarving();
    gpu_.Drain(queue_);
    return status;
  }

 private:
  absl::Status QueueAt(const std::byte* device, size_t bytes, std::function<void()> work) {
    Require(gpu_.memory_.Holds(device, bytes), "a copy left its allocation");
    return Queue(std::move(work));
  }

  absl::Status Queue(std::function<void()> work) {
    RULECOV_RETURN_IF_ERROR(gpu_.Enter());
    queue_.waiting.push_back(std::move(work));
    ++gpu_.controls_.queued;
    return absl::OkStatus();
  }

  FakeGpu& gpu_;
  WorkQueue& queue_;
};

absl::StatusOr<std::unique_ptr<Stream>> FakeGpu::MakeStream() {
  RULECOV_RETURN_IF_ERROR(Enter());
  return std::make_unique<FakeStream>(*this);
}

}  // namespace

std::unique_ptr<Gpu> MakeFakeGpu(FakeControls& controls) {
  return std::make_unique<FakeGpu>(controls);
}

}  // namespace rulecov::gpu
