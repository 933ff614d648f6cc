# rulecov_library(NAME GLOBS pattern... [LINK target...]): a static library whose headers are
# included by their path from the project root.
function(rulecov_library name)
  cmake_parse_arguments(ARG "" "" "GLOBS;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_GLOBS})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(${name} PUBLIC cxx_std_23)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
endfunction()

# rulecov_test(NAME GLOBS pattern... LABEL label [LINK target...]): one GoogleTest program.
function(rulecov_test name)
  cmake_parse_arguments(ARG "" "LABEL" "GLOBS;LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_GLOBS})
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Test code spends its time in the compiler, not running.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock_main)
  # So that a sanitizer's build can leave out the tests that it cannot run.
  if(NOT TARGET ${ARG_LABEL}-tests)
    add_custom_target(${ARG_LABEL}-tests)
  endif()
  add_dependencies(${ARG_LABEL}-tests ${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${ARG_LABEL} TIMEOUT 300)
endfunction()
