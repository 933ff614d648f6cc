# cmake -DNVCC=nvcc [-DHOST=g++-15] [-DFLAGS=...] -DARCHITECTURES=75;90 -DSOURCE=project
#       -P resources.cmake
# Checks what ptxas said of each kernel and architecture.
cmake_minimum_required(VERSION 4.4)

# Half of a multiprocessor's warps fit with 64 registers a thread. The walker's state must fit the
# driver's default stack, or the first launch would wait for the device and allocate.
set(most_registers 64)
set(most_stack_bytes 1024)

string(REGEX MATCHALL "[0-9]+" targets "${ARCHITECTURES}")
list(TRANSFORM targets REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1")
separate_arguments(flags UNIX_COMMAND "${FLAGS}")
if(HOST)
  list(APPEND flags -ccbin=${HOST})
endif()
execute_process(
  COMMAND ${NVCC} ${flags} -std=c++20 -fatbin -Xptxas=-v ${targets} -I${SOURCE}
          ${SOURCE}/cuda/kernels.cu -o resources.fatbin
  OUTPUT_VARIABLE report ERROR_VARIABLE report)
string(REPLACE "\n" ";" lines "${report}")
set(checked 0)
foreach(line IN LISTS lines)
  if(line MATCHES "Compiling entry function (.*)")
    set(kernel ${CMAKE_MATCH_1})
  elseif(line MATCHES "([0-9]+) bytes stack frame, ([0-9]+) bytes spill stores")
    if(CMAKE_MATCH_1 GREATER most_stack_bytes OR CMAKE_MATCH_2 GREATER 0)
      message(SEND_ERROR "${kernel}: ${line}")
    endif()
  elseif(line MATCHES "Used ([0-9]+) registers")
    if(CMAKE_MATCH_1 GREATER most_registers)
      message(SEND_ERROR "${kernel}: ${line}")
    endif()
    math(EXPR checked "${checked} + 1")
  endif()
endforeach()
if(checked EQUAL 0)
  message(FATAL_ERROR "no kernel was compiled:\n${report}")
endif()
message(STATUS "checked ${checked} compiled kernels")
