set(toolchain_hint "environment.yml installs it without root; see docs/install.md.")
# Before cmake_minimum_required, whose own message could not give the hint.
if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "rulecov needs CMake 4.4, but this is ${CMAKE_VERSION}. ${toolchain_hint}")
endif()
cmake_minimum_required(VERSION 4.4)
project(rulecov VERSION 0.1.0 LANGUAGES C CXX)

# Clang builds the fuzzers, on GCC's library. So it is the library that is checked.
include(CheckSourceCompiles)
unset(has_gcc_16 CACHE)
check_source_compiles(CXX "#include <version>
static_assert(_GLIBCXX_RELEASE >= 16);
int main() {}" has_gcc_16)
if(NOT has_gcc_16)
  message(FATAL_ERROR "rulecov needs GCC 16, but ${CMAKE_CXX_COMPILER} is "
          "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. ${toolchain_hint}")
endif()

option(RULECOV_TESTS "Build the tests" ON)
option(RULECOV_SERVICE "Build the server, the client and the CLI" ON)
option(RULECOV_CUDA "Build the CUDA back end where nvcc is found" ON)
option(RULECOV_PYTHON "Build the Python package (needs nanobind)" OFF)
set(RULECOV_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The static libraries also go into Python's module, which replaces none of their functions.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
# Debian's Abseil includes <ciso646>, which has a #warning for every file.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-cpp>")
if(RULECOV_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${RULECOV_SANITIZE};-fno-sanitize-recover=all>")
  add_compile_definitions(RULECOV_CHECK_REQUIREMENTS)
  add_link_options(-fsanitize=${RULECOV_SANITIZE})
endif()

include(cmake/targets.cmake)

add_subdirectory(core)
add_subdirectory(cuda)
add_subdirectory(server/backend)
if(RULECOV_SERVICE)
  add_subdirectory(proto)
  add_subdirectory(server)
  add_subdirectory(client)
  include(cmake/install.cmake)
endif()
if(RULECOV_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
