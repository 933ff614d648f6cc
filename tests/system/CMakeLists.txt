if(NOT TARGET rulecov)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  add_test(NAME system.${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(system.${name} PROPERTIES
    LABELS service TIMEOUT 600 ENVIRONMENT RULECOV_BUILD=${PROJECT_BINARY_DIR}
    SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
