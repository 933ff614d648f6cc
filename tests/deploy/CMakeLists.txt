if(NOT TARGET rulecov)
  return()
endif()

# One test per class, because each needs other programs and is skipped without them.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB suites CONFIGURE_DEPENDS test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suites})
foreach(suite ${suites})
  cmake_path(GET suite STEM module)
  file(STRINGS ${suite} classes REGEX "^class [A-Za-z]+Test\\(")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z]+).*" "\\1")
  foreach(class ${classes})
    add_test(NAME deploy.${class} COMMAND Python3::Interpreter -B run.py ${module}.${class}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(deploy.${class} PROPERTIES
      LABELS deploy TIMEOUT 600 ENVIRONMENT RULECOV_BUILD=${PROJECT_BINARY_DIR} SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
