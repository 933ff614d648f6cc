# The service for a Python process to load. The package looks for it from the server's folder.
include(${PROJECT_SOURCE_DIR}/cmake/gcc-runtime.cmake)
set(folder lib/rulecov)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(rulecov-library MODULE ${sources} ../process/mutex_mode.cc)
target_link_libraries(rulecov-library PRIVATE rulecov_service CLI11::CLI11)
rulecov_link_module(rulecov-library ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(rulecov-library PROPERTIES
  PREFIX "" OUTPUT_NAME service-1 INSTALL_RPATH_USE_LINK_PATH ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
# Nearly all of it is the flag library, which is slow to optimize and runs once.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(rulecov-server rulecov-library)
install(TARGETS rulecov-library DESTINATION ${folder} COMPONENT programs)
