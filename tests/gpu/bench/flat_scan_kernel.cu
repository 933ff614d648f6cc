#include "tests/gpu/bench/flat_scan_kernel.cuh"

namespace rulecov::gpu {

FlatScanKernel CudaFlatScan() { return {FlatScan}; }

}  // namespace rulecov::gpu
