if(RULECOV_CUDA)
  include(${PROJECT_SOURCE_DIR}/cmake/nvcc.cmake)
  rulecov_find_nvcc(kernels_built)
else()
  message(STATUS "rulecov: RULECOV_CUDA is off; building for the CPU only")
  set(kernels_built OFF)
endif()

find_package(absl CONFIG REQUIRED)
file(GLOB host_sources CONFIGURE_DEPENDS *.cc)
list(FILTER host_sources EXCLUDE REGEX "/runtime_cuda\\.cc$")
# Without kernels only the tests link it, over an emulated device.
rulecov_library(rulecov_cuda GLOBS ${host_sources} LINK rulecov_engine rulecov_tensor absl::cleanup)
if(NOT kernels_built)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # sm_80 code also runs on sm_86 and sm_89. Later chips compile the PTX.
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)
# nvcc's own runtime comes before another toolkit's in the system's folders.
list(PREPEND CMAKE_LIBRARY_PATH ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})
find_package(CUDAToolkit 12 MODULE REQUIRED)
message(STATUS "rulecov: building CUDA ${CUDAToolkit_VERSION} kernels for ${CMAKE_CUDA_ARCHITECTURES}")

# rulecov_kernels(NAME SOURCE [EXCLUDE_FROM_ALL]): device code, with the runtime linked in so that
# a program starts on a machine without a driver.
function(rulecov_kernels name source)
  add_library(${name} STATIC ${ARGN} ${source})
  set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None UNITY_BUILD OFF)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC CUDA::cudart_static)
endfunction()

rulecov_kernels(rulecov_kernels kernels.cu)
target_sources(rulecov_cuda PRIVATE runtime_cuda.cc)
target_link_libraries(rulecov_cuda PRIVATE rulecov_kernels)
