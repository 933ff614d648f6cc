include(grpc.cmake)
find_package(absl CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

file(GLOB_RECURSE protos CONFIGURE_DEPENDS *.proto)
list(TRANSFORM protos REPLACE "^${CMAKE_CURRENT_SOURCE_DIR}/(.*)\\.proto$"
     "${CMAKE_CURRENT_BINARY_DIR}/\\1.pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
add_custom_command(OUTPUT ${sources} ${headers}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${CMAKE_CURRENT_BINARY_DIR}
          ${protos}
  DEPENDS ${protos})

# The generated messages. Methods are bound by name, so no gRPC stubs are generated.
add_library(rulecov_messages STATIC ${sources} ${headers})
target_include_directories(rulecov_messages SYSTEM PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(rulecov_messages PUBLIC protobuf::libprotobuf)
# Generated files share their file-local names.
set_target_properties(rulecov_messages PROPERTIES UNITY_BUILD OFF)

# Between the messages and the core's types: what server and client share.
rulecov_library(rulecov_wire GLOBS wire/*.cc LINK rulecov_messages rulecov_model)
target_link_libraries(rulecov_wire PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
