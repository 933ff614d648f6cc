find_package(absl CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(TBB CONFIG REQUIRED)

# Values, patterns and budgets: all that a client needs of the core.
rulecov_library(rulecov_model
  GLOBS base/*.cc rule/*.cc
  LINK absl::cleanup absl::cord absl::flat_hash_map absl::flat_hash_set absl::status absl::statusor
       absl::str_format absl::strings absl::synchronization absl::time)

add_subdirectory(syntax)
add_subdirectory(tensor)

rulecov_library(rulecov_engine
  GLOBS store/*.cc plan/*.cc plan/*/*.cc backend/*.cc cpu/*.cc search/*.cc
  LINK rulecov_model hwy::hwy hwy::hwy_contrib OpenSSL::Crypto TBB::tbb)
# Highway includes this file into itself once per instruction set.
set_source_files_properties(cpu/simd.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
