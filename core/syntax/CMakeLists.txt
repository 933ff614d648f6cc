find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

# Prolog text to values, facts and patterns.
rulecov_library(rulecov_syntax GLOBS *.cc LINK rulecov_model ${UTF8PROC_LIBRARY})
target_include_directories(rulecov_syntax SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
