# cmake -DCOMPILER=c++ -DINCLUDES=a;b -DSOURCE=misuse.cxx -P misuse.cmake
cmake_minimum_required(VERSION 4.4)

list(TRANSFORM INCLUDES PREPEND -I)
set(ENV{LC_ALL} C)
execute_process(
  COMMAND ${COMPILER} -std=c++23 -fsyntax-only -Werror=unused-result ${INCLUDES} ${SOURCE}
  ERROR_VARIABLE report)

file(READ ${SOURCE} text)
string(REPLACE ";" "" text "${text}")
string(REPLACE "\n" ";" lines "${text}")
set(number 0)
foreach(line IN LISTS lines)
  math(EXPR number "${number} + 1")
  string(FIND "${report}" "misuse.cxx:${number}:" blamed)
  if(line MATCHES "// Error: (.*)$")
    string(FIND "${report}" "${CMAKE_MATCH_1}" explained)
    if(blamed EQUAL -1 OR explained EQUAL -1)
      message(FATAL_ERROR "line ${number} should fail with '${CMAKE_MATCH_1}':\n${report}")
    endif()
  elseif(line MATCHES "// Fine$" AND NOT blamed EQUAL -1)
    message(FATAL_ERROR "line ${number} should compile:\n${report}")
  endif()
endforeach()
