#pragma once

#include <deque>

#include "core/cpu/cpu_backend.h"
#include "cuda/gpu_backend.h"
#include "tests/gpu/doubles/fake_gpu.h"

namespace rulecov::gpu {

// The real GPU back end over fake devices, without the start-up check.
struct FakeRig {
  explicit FakeRig(const GpuOptions& options = kSmallGpuOptions, uint32_t device_count = 1)
      : devices(device_count) {
    std::vector<std::shared_ptr<Worker>> workers(device_count);
    for (uint32_t i = 0; i < device_count; ++i) {
      workers[i] = std::make_shared<Worker>(MakeFakeGpu(devices[i]), i, options);
    }
    backend = MakeGpuBackend(std::move(workers), cpu);
  }

  FakeControls& device() { return devices.front(); }
  DeviceState state() const { return backend->Devices().front(); }

  std::deque<FakeControls> devices;
  std::shared_ptr<Backend> cpu = MakeCpuBackend({});
  std::unique_ptr<Backend> backend;
};

}  // namespace rulecov::gpu
