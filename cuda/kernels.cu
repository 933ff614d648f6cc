#include "cuda/kernels.cuh"

namespace rulecov::gpu {

const Kernels& CudaKernels() {
  static const Kernels kKernels = ListKernels();
  return kKernels;
}

}  // namespace rulecov::gpu
