# Two components: `programs`, and `development` for the C++ client. Each becomes one .deb.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/gcc-runtime.cmake)

# Libraries outside the system's folders, such as conda-forge's, are found where they were linked.
set_target_properties(rulecov rulecov-server PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
rulecov_install_runtime(rulecov rulecov-server)
install(TARGETS rulecov rulecov-server COMPONENT programs)
install(DIRECTORY docs/ TYPE DOC COMPONENT programs)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/rulecov COMPONENT programs)
install(DIRECTORY proto/rulecov DESTINATION ${CMAKE_INSTALL_DATADIR}/rulecov/proto COMPONENT programs)

# Headers keep their paths from the project root, under one folder that the targets put on the path.
set(header_root ${CMAKE_INSTALL_INCLUDEDIR}/rulecov)
foreach(folder client/cpp core/base core/rule proto/wire)
  install(DIRECTORY ${folder}/ DESTINATION ${header_root}/${folder} COMPONENT development
          FILES_MATCHING PATTERN *.h)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/rulecov DESTINATION ${header_root}
        COMPONENT development FILES_MATCHING PATTERN *.h)

foreach(name client wire messages model)
  set_target_properties(rulecov_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS rulecov_${name} EXPORT rulecov COMPONENT development
          INCLUDES DESTINATION ${header_root})
endforeach()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rulecov)
install(EXPORT rulecov NAMESPACE rulecov:: FILE rulecov-targets.cmake DESTINATION ${config_folder}
        COMPONENT development)
write_basic_package_version_file(rulecov-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/rulecov-config.cmake ${PROJECT_BINARY_DIR}/rulecov-config-version.cmake
        DESTINATION ${config_folder} COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rulecov project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tells rule learners which examples each rule covers")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL programs development)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME rulecov)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The server and the command-line client.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME librulecov-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
# gRPC's package config refuses to load without its protoc plugin.
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
    "libabsl-dev, libgrpc++-dev, libprotobuf-dev, libssl-dev, protobuf-compiler-grpc")
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
    "The C++ client: static libraries, headers, CMake package. Using it takes GCC 16.")
include(CPack)
