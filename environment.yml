# Everything that builds and tests rulecov, without root:
#   micromamba create -f environment.yml && micromamba activate rulecov
name: rulecov
channels:
  - conda-forge
dependencies:
  - cmake>=3.25
  - ninja
  - gcc_linux-64=14
  - gxx_linux-64=14
  # nvcc compiles the kernels on any machine; only running them needs a GPU.
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cli11
  - libabseil
  - libboost-headers
  - libgrpc=1.83
  - libhwy
  - libprotobuf
  - libutf8proc
  - nlohmann_json
  - openssl
  - prometheus-cpp
  - spdlog
  - tbb-devel
  - zlib
  - gmock
  - gtest
  - python
  - pyyaml
