# The Python package. BUILD/python holds it as the wheel does, with links to the sources.
include(${PROJECT_SOURCE_DIR}/cmake/gcc-runtime.cmake)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)
set(package ${PROJECT_BINARY_DIR}/python/rulecov)

# No flag of ours helps: the unique symbols are in the libprotobuf.so that we are given.
if(Protobuf_VERSION VERSION_GREATER_EQUAL 3.22)
  set(level WARNING)
  if(SKBUILD AND NOT RULECOV_WITHOUT_ORTOOLS) # pip hides warnings.
    set(level FATAL_ERROR)
  endif()
  message(${level} "rulecov: built on Protobuf ${Protobuf_VERSION}, the Python package crashes "
    "beside another release of it, such as that of Popper's OR-Tools. Install a wheel made on "
    "Debian's libraries; or, if you load no other, give pip -Ccmake.define.RULECOV_WITHOUT_ORTOOLS=ON.")
endif()

# nanobind's own sources are not ours to lint.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
file(GLOB sources CONFIGURE_DEPENDS binding/*.cc)
nanobind_add_module(rulecov-python STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
                    ${sources} ${PROJECT_SOURCE_DIR}/server/process/mutex_mode.cc)
target_link_libraries(rulecov-python PRIVATE rulecov_local rulecov_readers CLI11::CLI11)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(rulecov-python PRIVATE LINKER:-z,now,--as-needed,--version-script=${exports})
set_target_properties(rulecov-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      LINK_DEPENDS ${exports} EXPORT_COMPILE_COMMANDS ON)
# Nearly all of it is the flag library, which is slow to optimize and runs once.
set_source_files_properties(binding/flags.cc PROPERTIES
  COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)

# The programs are linked once more, since a manylinux wheel may not ask for a newer libstdc++.
foreach(program rulecov rulecov-server)
  add_executable(packaged-${program} $<TARGET_OBJECTS:${program}>)
  get_target_property(libraries ${program} LINK_LIBRARIES)
  target_link_libraries(packaged-${program} PRIVATE ${libraries})
  set_target_properties(packaged-${program} PROPERTIES
    OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${package}/bin)
endforeach()
set(programs packaged-rulecov packaged-rulecov-server)
rulecov_link_runtime(rulecov-python ${programs})
set_target_properties(rulecov-python ${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/rulecov/v1/*.proto)
add_custom_command(OUTPUT ${package}/v1/__init__.py
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --python_out ${package}/..
          --pyi_out ${package}/.. ${protos}
  COMMAND ${CMAKE_COMMAND} -E touch ${package}/v1/__init__.py
  DEPENDS ${protos})
add_custom_target(rulecov-python-messages DEPENDS ${package}/v1/__init__.py)
add_dependencies(rulecov-python rulecov-python-messages ${programs})

file(GLOB old_links ${package}/*.py ${package}/*.pyi)
file(REMOVE ${old_links} ${package}/py.typed)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS src/rulecov/[a-z]* src/rulecov/_*.py src/rulecov/_*.pyi)
foreach(path ${modules})
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()

set(wheel_only COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS rulecov-python DESTINATION rulecov ${wheel_only})
install(TARGETS ${programs} DESTINATION rulecov/bin ${wheel_only})
install(DIRECTORY ${package}/v1 DESTINATION rulecov ${wheel_only} PATTERN __pycache__ EXCLUDE)

# pip is given a project that only installs from this build, so that nothing is compiled twice.
file(CONFIGURE OUTPUT built/CMakeLists.txt CONTENT [[
cmake_minimum_required(VERSION 4.4)
project(built NONE)
install(SCRIPT "@CMAKE_CURRENT_BINARY_DIR@/cmake_install.cmake" COMPONENT python)
add_custom_target(rulecov-python)
]] @ONLY)
add_custom_target(wheel
  COMMAND ${CMAKE_COMMAND} -E rm -rf plain ${PROJECT_BINARY_DIR}/dist
  COMMAND ${Python_EXECUTABLE} -m pip wheel --quiet --no-deps --no-build-isolation -w plain
          -Cbuild-dir= -Ccmake.source-dir=${CMAKE_CURRENT_BINARY_DIR}/built ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${PROJECT_BINARY_DIR}/patchelf/bin
          ${Python_EXECUTABLE} -m auditwheel repair -z 6 -w ${PROJECT_BINARY_DIR}/dist plain/*.whl)
add_dependencies(wheel rulecov-python)
