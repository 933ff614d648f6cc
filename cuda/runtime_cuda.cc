#include <cuda_runtime_api.h>

#include <format>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "cuda/kernels.h"
#include "cuda/runtime.h"

namespace rulecov::gpu {
namespace {

absl::Status Checked(const char* call, cudaError_t error) {
  if (error == cudaSuccess) return absl::OkStatus();
  return {error == cudaErrorMemoryAllocation ? absl::StatusCode::kResourceExhausted
                                             : absl::StatusCode::kInternal,
          absl::StrCat(call, ": ", cudaGetErrorString(error), " (", cudaGetErrorName(error), ")")};
}

// The current device belongs to the thread, and callers' threads vary, so every call selects it.
template <typename Function, typename... Arguments>
absl::Status CallOn(int device, const char* name, Function function, Arguments... arguments) {
  RULECOV_RETURN_IF_ERROR(Checked("cudaSetDevice", cudaSetDevice(device)));
  return Checked(name, function(arguments...));
}

#define RULECOV_CUDA_CALL(function, ...) CallOn(device_, #function, function, __VA_ARGS__)

class CudaStream final : public Stream {
 public:
  explicit CudaStream(int device) : device_(device) {}

  // Streams last as long as their worker, so nobody is left to tell of an error.
  ~CudaStream() override {
    if (mark_ != nullptr) RULECOV_CUDA_CALL(cudaEventDestroy, mark_).IgnoreError();
    if (stream_ != nullptr) RULECOV_CUDA_CALL(cudaStreamDestroy, stream_).IgnoreError();
  }

  absl::Status Create() {
    RULECOV_RETURN_IF_ERROR(
        RULECOV_CUDA_CALL(cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking));
    return RULECOV_CUDA_CALL(cudaEventCreateWithFlags, &mark_, cudaEventDisableTiming);
  }

  absl::Status Upload(std::span<const std::byte> host, std::byte* device) override {
    return RULECOV_CUDA_CALL(cudaMemcpyAsync, device, host.data(), host.size(),
                             cudaMemcpyHostToDevice, stream_);
  }

  absl::Status Download(const std::byte* device, std::span<std::byte> host) override {
    return RULECOV_CUDA_CALL(cudaMemcpyAsync, host.data(), device, host.size(),
                             cudaMemcpyDeviceToHost, stream_);
  }

  absl::Status Zero(std::span<std::byte> device) override {
    return RULECOV_CUDA_CALL(cudaMemsetAsync, device.data(), 0, device.size(), stream_);
  }

  absl::Status Launch(const void* kernel, uint32_t blocks, void** arguments) override {
    return RULECOV_CUDA_CALL(cudaLaunchKernel, kernel, dim3(blocks), dim3(kBlockSize), arguments,
                             size_t{0}, stream_);
  }

  absl::Status Mark() override { return RULECOV_CUDA_CALL(cudaEventRecord, mark_, stream_); }

  absl::Status WaitForMark(Stream& other) override {
    return RULECOV_CUDA_CALL(cudaStreamWaitEvent, stream_, static_cast<CudaStream&>(other).mark_,
                             cudaEventWaitDefault);
  }

  absl::Status Drain() override { return RULECOV_CUDA_CALL(cudaStreamSynchronize, stream_); }

 private:
  int device_;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t mark_ = nullptr;
};

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int device) : device_(device) {}

  absl::StatusOr<GpuFacts> Open() override {
    cudaDeviceProp properties{};
    RULECOV_RETURN_IF_ERROR(RULECOV_CUDA_CALL(cudaGetDeviceProperties, &properties, device_));
    GpuFacts facts{.name = properties.name,
                   .resident_warps = properties.multiProcessorCount *
                                     properties.maxThreadsPerMultiProcessor / kWarpSize};
    size_t total_bytes = 0;
    RULECOV_RETURN_IF_ERROR(RULECOV_CUDA_CALL(cudaMemGetInfo, &facts.free_bytes, &total_bytes));
    return facts;
  }

  const Kernels& kernels() const override { return CudaKernels(); }

  absl::StatusOr<std::unique_ptr<Stream>> MakeStream() override {
    auto stream = std::make_unique<CudaStream>(device_);
    RULECOV_RETURN_IF_ERROR(stream->Create());
    return stream;
  }

  absl::StatusOr<std::byte*> Allocate(MemoryKind kind, size_t bytes) override {
    void* address = nullptr;
    RULECOV_RETURN_IF_ERROR(kind == MemoryKind::kDevice
                                ? RULECOV_CUDA_CALL(cudaMalloc, &address, bytes)
                                : RULECOV_CUDA_CALL(cudaMallocHost, &address, bytes));
    return static_cast<std::byte*>(address);
  }

  absl::Status Free(MemoryKind kind, std::byte* address) override {
    return kind == MemoryKind::kDevice ? RULECOV_CUDA_CALL(cudaFree, address)
                                       : RULECOV_CUDA_CALL(cudaFreeHost, address);
  }

 private:
  int device_;
};

}  // namespace

absl::StatusOr<std::vector<std::unique_ptr<Gpu>>> FindGpus() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaErrorInsufficientDriver) {
    int driver = 0;  // Stays 0 without one.
    cudaDriverGetVersion(&driver);
    if (driver == 0) return absl::FailedPreconditionError("no NVIDIA driver is installed");
    return absl::FailedPreconditionError(
        std::format("the NVIDIA driver supports CUDA {}.{}, but this rulecov needs CUDA {}",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000));
  }
  RULECOV_RETURN_IF_ERROR(Checked("cudaGetDeviceCount", error));
  if (count == 0) return absl::FailedPreconditionError("no CUDA device is visible");
  std::vector<std::unique_ptr<Gpu>> gpus(count);
  for (int device = 0; device < count; ++device) gpus[device] = std::make_unique<CudaGpu>(device);
  return gpus;
}

}  // namespace rulecov::gpu
