# Installs the headers, the one-line sources and the CMake package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(WARPTUNE_INSTALL_DATA "${CMAKE_INSTALL_DATADIR}/warptune")
configure_package_config_file(cmake/warptune-config.cmake.in warptune-config.cmake
  INSTALL_DESTINATION "${WARPTUNE_INSTALL_DATA}/cmake" PATH_VARS CMAKE_INSTALL_INCLUDEDIR WARPTUNE_INSTALL_DATA)
write_basic_package_version_file(warptune-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/warptune TYPE INCLUDE)
install(DIRECTORY src tools cmake DESTINATION "${WARPTUNE_INSTALL_DATA}" REGEX "/(development|install)\\.cmake$|config\\.cmake\\.in$" EXCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/warptune-config.cmake" "${PROJECT_BINARY_DIR}/warptune-config-version.cmake"
        DESTINATION "${WARPTUNE_INSTALL_DATA}/cmake")
if(WARPTUNE_BUILD_TOOL)
  install(TARGETS warptune_tool)
endif()
