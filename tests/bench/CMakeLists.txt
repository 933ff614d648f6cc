if(NOT TARGET rulecov_client)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/proto/grpc.cmake)

# Built on demand, for bench.py.
add_executable(flat-walk EXCLUDE_FROM_ALL flat_walk.cc)
target_link_libraries(flat-walk PRIVATE rulecov_reference rulecov_readers)

# Built on demand, for questions.py.
add_executable(question-latency EXCLUDE_FROM_ALL question_latency.cc)
target_link_libraries(question-latency PRIVATE rulecov_client)
