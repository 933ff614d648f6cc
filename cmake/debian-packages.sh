#!/usr/bin/env bash
# Installs the Debian packages of the named groups that are missing, and says so.
set -euo pipefail

# Debian 12 has neither GCC 16 nor CMake 4.4. Its g++ serves as nvcc's host compiler, and the deploy
# tests check that its g++ and its cmake are refused.
declare -A groups=(
  [build]="g++ ninja-build pkg-config libabsl-dev libboost-dev libcivetweb-dev libcli11-dev
    libgmock-dev libgrpc++-dev libgtest-dev libhwy-dev libprotobuf-dev libspdlog-dev libssl-dev
    libtbb-dev libutf8proc-dev nlohmann-json3-dev prometheus-cpp-dev protobuf-compiler
    protobuf-compiler-grpc zlib1g-dev libcurl4-openssl-dev"
  [python]="python3 python3-dev python3-venv"
  [test]="git openssl"
  [bench]="swi-prolog-nox"
  [lint]="clang-format-22 clang-tidy-22 git"
  [sanitize]="clang-22 libclang-rt-22-dev"
  [deploy]="binutils cmake debootstrap dpkg-dev file g++-12 iproute2 make mount openssl prometheus"
)

# Elsewhere, and in a conda environment that has the libraries, CMake names whatever is missing.
if ! command -v dpkg-query >/dev/null || [ -d "${CONDA_PREFIX:-/nonexistent}/include/grpcpp" ]; then
  exit 0
fi

missing=()
for group in "$@"; do
  for package in ${groups[$group]}; do
    if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
      missing+=("$package")
    fi
  done
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing missing Debian packages: ${missing[*]}"
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
[ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
