find_path(BOOST_SPIRIT_INCLUDE_DIR boost/spirit/home/x3.hpp REQUIRED)

# Files of facts, examples, triples and rules.
rulecov_library(rulecov_readers GLOBS *.cc LINK rulecov_syntax)
target_include_directories(rulecov_readers SYSTEM PRIVATE ${BOOST_SPIRIT_INCLUDE_DIR})
