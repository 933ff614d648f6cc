# It replaces operator new, as the sanitizers do.
if(NOT RULECOV_SANITIZE)
  rulecov_test(allocation_test GLOBS *.cc LABEL core LINK rulecov_test_support)
endif()
