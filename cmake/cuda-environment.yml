# nvcc, and the newest GCC that it accepts as its host compiler. Leave this environment inactive,
# and name its nvcc in CUDACXX; see docs/install.md. Only running the kernels needs a GPU.
name: rulecov-cuda
channels:
  - conda-forge
dependencies:
  # GPUs newer than sm_90 compile the PTX, which takes a driver as new as the nvcc that wrote it.
  # With 13.0 that is every driver for CUDA 13.
  - cuda-version=13.0
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-cudart-static
  - gxx_impl_linux-64=15
  # As in environment.yml.
  - sysroot_linux-64=2.34
