rulecov_library(rulecov_test_support GLOBS support/*.cc LINK rulecov_reference rulecov_syntax)

rulecov_test(engine_test GLOBS *_test.cc LABEL engine LINK rulecov_test_support)
