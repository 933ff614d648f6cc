# find_package(rulecov CONFIG) defines rulecov::client.
include(CMakeFindDependencyMacro)

find_dependency(absl CONFIG)
# Debian ships no package config for Protobuf.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf MODULE)
endif()
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/rulecov-targets.cmake)
