# Everything that builds and tests rulecov for the CPU, without root:
#   micromamba create -f environment.yml && micromamba activate rulecov
# nvcc cannot share an environment with GCC 16, so it is in cmake/cuda-environment.yml.
name: rulecov
channels:
  - conda-forge
dependencies:
  - cmake>=4.4
  - ninja>=1.13
  - gcc_linux-64=16
  - gxx_linux-64=16
  # No newer than the glibc of the image's last stage, 2.36. Unpinned, it follows the build machine.
  - sysroot_linux-64=2.34
  - cli11>=2.7
  - libabseil>=20260526
  - libboost-headers>=1.91
  - libgrpc>=1.83
  - libhwy>=1.4
  - libprotobuf>=7.35
  - libutf8proc>=2.11
  - nlohmann_json>=3.12
  # conda-forge's gRPC is not yet built for OpenSSL 4.
  - openssl>=3.6
  - prometheus-cpp>=1.3
  - spdlog>=1.17
  - tbb-devel>=2023.1
  - zlib>=1.3.2
  - gtest>=1.18
  - python>=3.15
  - pyyaml>=6.0.3
