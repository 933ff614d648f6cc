find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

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
