# The kernels' library names the CUDA runtime by its path.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)

rulecov_library(rulecov_gpu_doubles GLOBS doubles/*.cc bench/flat_scan.cc
                LINK rulecov_backends rulecov_gpu_choice rulecov_reference)
if(NOT TARGET rulecov_kernels)
  target_sources(rulecov_gpu_doubles PRIVATE runtime_absent.cc)
endif()
target_include_directories(rulecov_gpu_doubles BEFORE PRIVATE doubles/include)
target_compile_options(rulecov_gpu_doubles PRIVATE -O1)
# Its macros stand in for keywords of CUDA.
set_source_files_properties(doubles/emulated_kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

rulecov_test(gpu_test GLOBS *_test.cc LABEL core LINK rulecov_gpu_doubles rulecov_test_support)

add_test(NAME LaunchContract.MisuseDoesNotCompile
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER}
          "-DINCLUDES=$<TARGET_PROPERTY:rulecov_cuda,INCLUDE_DIRECTORIES>"
          -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/misuse.cxx -P ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cmake)

if(TARGET rulecov_kernels)
  enable_language(CUDA)
  # These are the folders of nvcc's host compiler, whose older libstdc++ would replace GCC 16's.
  set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "")
  find_package(CUDAToolkit MODULE REQUIRED)
  add_test(NAME Kernels.DoNotSpillRegisters
    COMMAND ${CMAKE_COMMAND} -DNVCC=${CMAKE_CUDA_COMPILER} -DHOST=${CMAKE_CUDA_HOST_COMPILER}
            "-DFLAGS=${CMAKE_CUDA_COMPILER_ARG1} ${CMAKE_CUDA_FLAGS}"
            "-DARCHITECTURES=${CMAKE_CUDA_ARCHITECTURES}"
            -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/resources.cmake)
endif()

if(NOT TARGET rulecov-server)
  return()
endif()

add_executable(gpu_bench EXCLUDE_FROM_ALL bench/main.cc bench/flat_scan.cc)
set_target_properties(gpu_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(gpu_bench PRIVATE rulecov_backends rulecov_cuda rulecov_readers rulecov_reference)
if(TARGET rulecov_kernels)
  rulecov_kernels(rulecov_flat_scan_kernel bench/flat_scan_kernel.cu EXCLUDE_FROM_ALL)
  target_link_libraries(gpu_bench PRIVATE rulecov_flat_scan_kernel)
  target_compile_definitions(gpu_bench PRIVATE RULECOV_HAS_KERNELS)
else()
  target_sources(gpu_bench PRIVATE runtime_absent.cc)
endif()

set(programs rulecov-server rulecov gpu_test gpu_bench)
list(TRANSFORM programs REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE files)
add_custom_target(gpu-bundle
  COMMAND ${CMAKE_COMMAND} -DBUNDLE=${PROJECT_BINARY_DIR}/gpu-bundle "-DPROGRAMS=${files}"
          -DSOURCE=${PROJECT_SOURCE_DIR} -DSTRIP=${CMAKE_STRIP}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle/make_bundle.cmake
  DEPENDS ${programs}
  VERBATIM)
