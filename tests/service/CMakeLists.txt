if(NOT TARGET rulecov_net)
  return()
endif()

rulecov_test(service_test GLOBS *.cc LABEL service LINK rulecov_client rulecov_net rulecov_rpc_loads)
target_compile_definitions(service_test PRIVATE RULECOV_SERVER_PATH="$<TARGET_FILE:rulecov-server>")
add_dependencies(service_test rulecov-server)
