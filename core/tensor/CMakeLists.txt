rulecov_library(rulecov_tensor GLOBS *.cc LINK rulecov_model)
