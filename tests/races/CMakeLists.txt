if(NOT RULECOV_SANITIZE STREQUAL thread)
  return()
endif()

foreach(header global_control info parallel_for parallel_for_each parallel_sort task_arena)
  file(CONFIGURE OUTPUT include/oneapi/tbb/${header}.h
       CONTENT "#include \"tests/races/plain_tbb.h\"\n")
endforeach()
target_include_directories(rulecov_engine BEFORE PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
