# The flat walk, which tests and benchmarks set beside the engine.
rulecov_library(rulecov_reference GLOBS *.cc LINK rulecov_engine)
