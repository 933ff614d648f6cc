include(${PROJECT_SOURCE_DIR}/proto/grpc.cmake)
find_package(CLI11 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# Admission, the scheduler and the catalog.
rulecov_library(rulecov_control GLOBS control/*.cc LINK rulecov_engine)

# The RPC handlers, free of gRPC, so the command-line client runs them in process.
rulecov_library(rulecov_service
  GLOBS rpc/*.cc service/*.cc upload/*.cc
  LINK rulecov_backends rulecov_control rulecov_syntax rulecov_tensor rulecov_wire
       prometheus-cpp::core spdlog::spdlog)
target_compile_definitions(rulecov_service PUBLIC RULECOV_VERSION="${PROJECT_VERSION}")

rulecov_library(rulecov_net
  GLOBS net/*.cc
  LINK rulecov_service gRPC::grpc++ gRPC::grpc++_reflection OpenSSL::Crypto prometheus-cpp::pull)

# What both programs link. Symbols are bound at start-up rather than during the first request.
add_library(rulecov_program INTERFACE)
target_link_libraries(rulecov_program INTERFACE CLI11::CLI11)
target_link_options(rulecov_program INTERFACE -Wl,-z,now)
if(NOT RULECOV_SANITIZE)
  add_library(rulecov_process OBJECT process/allocation.cc process/mutex_mode.cc)
  target_link_libraries(rulecov_process PRIVATE absl::synchronization)
  set_target_properties(rulecov_process PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(rulecov_program INTERFACE $<TARGET_OBJECTS:rulecov_process>)
endif()

add_executable(rulecov-server main/main.cc)
target_link_libraries(rulecov-server PRIVATE rulecov_net rulecov_program)
# Nearly all of it is the flag library, which is slow to optimize and runs once.
target_compile_options(rulecov-server PRIVATE -O1)
