# find_package(rulecov CONFIG) defines rulecov::client.
include(CMakeFindDependencyMacro)

# No package can depend on GCC 16 where the distribution has none. Clang may use its library.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <cstddef>
static_assert(_GLIBCXX_RELEASE >= 16, \"\");
int main() {}" rulecov_HAS_GCC_16)
if(NOT rulecov_HAS_GCC_16)
  unset(rulecov_HAS_GCC_16 CACHE)
  set(rulecov_FOUND FALSE)
  set(rulecov_NOT_FOUND_MESSAGE "rulecov needs GCC 16, but ${CMAKE_CXX_COMPILER} is \
${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}.")
  return()
endif()

find_dependency(absl CONFIG)
# Debian ships no package config for Protobuf.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf MODULE)
endif()
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/rulecov-targets.cmake)
