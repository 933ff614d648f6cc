if(NOT TARGET rulecov_service)
  return()
endif()

rulecov_library(rulecov_rpc_loads GLOBS rpc_loads.cc LINK rulecov_client rulecov_engine)
target_compile_options(rulecov_rpc_loads PRIVATE -O0)

rulecov_test(handlers_test GLOBS *_test.cc LABEL control LINK rulecov_rpc_loads rulecov_service)
