include(${PROJECT_SOURCE_DIR}/proto/grpc.cmake)
find_package(CLI11 CONFIG REQUIRED)

add_subdirectory(readers)

rulecov_library(rulecov_client GLOBS cpp/*.cc LINK rulecov_wire gRPC::grpc++)

# The client's way to a service in its own process.
rulecov_library(rulecov_local GLOBS local/*.cc LINK rulecov_client rulecov_service)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(rulecov ${cli_sources})
target_link_libraries(rulecov PRIVATE rulecov_local rulecov_readers rulecov_program)
# Nearly all of main.cc is the flag library, which is slow to optimize and runs once.
set_source_files_properties(cli/main.cc PROPERTIES COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)

if(RULECOV_PYTHON)
  add_subdirectory(python)
endif()
