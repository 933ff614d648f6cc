rulecov_test(syntax_test GLOBS syntax/*.cc LABEL core LINK rulecov_syntax)
if(TARGET rulecov_readers)
  rulecov_test(readers_test GLOBS files/*.cc LABEL readers LINK rulecov_readers)
endif()
