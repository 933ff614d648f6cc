# The Python package. BUILD/python holds it as the wheel does, with links to the sources.
include(${PROJECT_SOURCE_DIR}/cmake/gcc-runtime.cmake)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)
set(package ${PROJECT_BINARY_DIR}/python/rulecov)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cc)
nanobind_add_module(rulecov-python STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
                    ${sources} ${PROJECT_SOURCE_DIR}/server/process/mutex_mode.cc)
target_link_libraries(rulecov-python PRIVATE rulecov_local rulecov_readers CLI11::CLI11)
rulecov_link_module(rulecov-python ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(rulecov-python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
# Nearly all of it is the flag library, which is slow to optimize and runs once.
set_source_files_properties(binding/flags.cc PROPERTIES
  COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/rulecov/v1/*.proto)
add_custom_command(OUTPUT ${package}/v1/__init__.py
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --python_out ${package}/..
          --pyi_out ${package}/.. ${protos}
  COMMAND ${CMAKE_COMMAND} -E touch ${package}/v1/__init__.py
  DEPENDS ${protos})
target_sources(rulecov-python PRIVATE ${package}/v1/__init__.py)

file(GLOB old_links ${package}/*.py ${package}/*.pyi)
file(REMOVE ${old_links} ${package}/bin)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS src/rulecov/[a-z]* src/rulecov/_*.py src/rulecov/_*.pyi)
foreach(path ${modules} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
