# cmake -DBUNDLE=dir -DPROGRAMS=a;b -DSOURCE=project -DSTRIP=tool -P make_bundle.cmake
cmake_minimum_required(VERSION 4.4)
set(most_mebibytes 48)

file(REMOVE_RECURSE ${BUNDLE})
file(COPY ${PROGRAMS} DESTINATION ${BUNDLE}/bin)
foreach(module generate enumeration domains hard_data hard_rules)
  file(COPY ${SOURCE}/tests/bench/${module}.py DESTINATION ${BUNDLE}/generator)
endforeach()
configure_file(${SOURCE}/tests/gpu/bundle/check.py ${BUNDLE}/check COPYONLY)

# The C library must be the target machine's own, to match its loader and its driver.
file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${PROGRAMS}
  RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so")

# Some ways of copying a folder drop links, so each library takes the name that it is loaded by.
file(MAKE_DIRECTORY ${BUNDLE}/lib)
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${BUNDLE}/lib/${name})
endforeach()

file(GLOB binaries ${BUNDLE}/bin/* ${BUNDLE}/lib/*)
execute_process(COMMAND ${STRIP} ${binaries} COMMAND_ERROR_IS_FATAL ANY)
set(bytes 0)
file(GLOB_RECURSE everything ${BUNDLE}/*)
foreach(path ${everything})
  file(SIZE ${path} size)
  math(EXPR bytes "${bytes} + ${size}")
endforeach()
math(EXPR mebibytes "(${bytes} + 1048575) / 1048576")
if(mebibytes GREATER most_mebibytes)
  message(FATAL_ERROR "${BUNDLE} has ${mebibytes} MiB, more than ${most_mebibytes}")
endif()
message(STATUS "${BUNDLE}: ${mebibytes} MiB")
