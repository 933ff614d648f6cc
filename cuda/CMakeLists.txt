rulecov_library(rulecov_backends GLOBS make_backend.cc LINK rulecov_engine)
