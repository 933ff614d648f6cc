# What puts the GPU back end beside the CPU's. Without kernels only the tests link it.
rulecov_library(rulecov_gpu_choice GLOBS gpu/*.cc LINK rulecov_cuda)

if(TARGET rulecov_kernels)
  rulecov_library(rulecov_backends GLOBS make_backend.cc with_cuda.cc LINK rulecov_gpu_choice)
else()
  rulecov_library(rulecov_backends GLOBS make_backend.cc without_cuda.cc LINK rulecov_engine)
endif()
