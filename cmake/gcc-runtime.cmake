# What GCC 16 builds needs its own libstdc++ and libgcc, which are newer than those of most systems.
include_guard(GLOBAL)

function(rulecov_compiler_file result name)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
                  OUTPUT_VARIABLE ${result} OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  return(PROPAGATE ${result})
endfunction()

# Installs the compiler's libstdc++ and libgcc for the programs in ARGN. Their other libraries then
# use these too, where linking statically would put two runtimes in the process.
function(rulecov_install_runtime)
  rulecov_compiler_file(library libstdc++.so)
  file(REAL_PATH ${library} library)
  # A copy of the system's own, or that of gRPC's conda environment, would only fall behind it.
  cmake_path(GET library PARENT_PATH home)
  string(REGEX REPLACE "/gcc/[^/]+/[^/]+$" "" libraries ${home})
  file(REAL_PATH ${gRPC_DIR} grpc)
  cmake_path(IS_PREFIX libraries ${grpc} beside_grpc)
  if(beside_grpc OR libraries MATCHES "^(/usr)?/lib(64)?(/[^/]+-linux-gnu)?$")
    return()
  endif()
  set(folder lib/rulecov/runtime)
  foreach(name libstdc++.so.6 libgcc_s.so.1)
    file(REAL_PATH ${home}/${name} library)
    install(FILES ${library} DESTINATION ${folder} RENAME ${name} COMPONENT programs)
    install(CODE "if(CMAKE_INSTALL_DO_STRIP)
      execute_process(COMMAND \"${CMAKE_STRIP}\" --strip-unneeded
        \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/${name}\" COMMAND_ERROR_IS_FATAL ANY)
    endif()" COMPONENT programs)
  endforeach()
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_BINDIR})
  set_property(TARGET ${ARGN} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${folder}")
endfunction()

# Links the runtime into the targets in ARGN and hides it, for a process that may hold an older
# libstdc++ already: the loader takes only one library of a name. They must be all that is linked in
# their folder. Each runtime counts exceptions apart, so they cannot rely on uncaught_exceptions().
function(rulecov_link_runtime)
  rulecov_compiler_file(archive libstdc++.a)
  if(NOT IS_ABSOLUTE ${archive})
    message(STATUS "rulecov: no libstdc++.a; the Python package runs only beside GCC 16's libstdc++")
  elseif(NOT RULECOV_SANITIZE) # A sanitizer must replace operator new everywhere.
    # These end the link line. libgcc.a has the arithmetic that std::format needs and an older
    # libgcc_s lacks. Unlike -static-libgcc, it leaves one unwinder for an exception that crosses
    # other libraries, such as oneTBB.
    set(CMAKE_CXX_STANDARD_LIBRARIES "${CMAKE_CXX_STANDARD_LIBRARIES} -l:libstdc++.a -lgcc"
        PARENT_SCOPE)
    set_property(TARGET ${ARGN} APPEND PROPERTY LINK_OPTIONS
                 -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
  endif()
endfunction()
