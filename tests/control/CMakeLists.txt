if(TARGET rulecov_control)
  rulecov_test(control_test GLOBS *.cc LABEL control LINK rulecov_control)
endif()
