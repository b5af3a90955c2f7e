# Installs the headers, the sources of the parts, the parts themselves and the CMake package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(WARPTUNE_INSTALL_DATA "${CMAKE_INSTALL_DATADIR}/warptune")
configure_package_config_file(cmake/warptune-config.cmake.in warptune-config.cmake
  INSTALL_DESTINATION "${WARPTUNE_INSTALL_DATA}/cmake"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR WARPTUNE_INSTALL_DATA)
write_basic_package_version_file(warptune-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/warptune TYPE INCLUDE)
install(DIRECTORY src tools cmake DESTINATION "${WARPTUNE_INSTALL_DATA}" REGEX "/src/torch$|/(development|install|package)\\.cmake$|config\\.cmake\\.in$" EXCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/warptune-config.cmake" "${PROJECT_BINARY_DIR}/warptune-config-version.cmake"
        DESTINATION "${WARPTUNE_INSTALL_DATA}/cmake")
install(FILES LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright) # where Debian looks for it
if(WARPTUNE_BUILD_TOOL)
  install(TARGETS warptune_tool)

  # The folder prebuilt/ serves any project that names it in WARPTUNE_PREBUILT, and every user of the installed package.
  set(parts warptune_tuning_part warptune_results_part warptune_loops_part warptune_scan)
  if(TARGET warptune_cuda_host_part)
    list(APPEND parts warptune_cuda_host_part)
  endif()
  set_target_properties(${parts} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  list(TRANSFORM parts REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
  set(folder "${PROJECT_BINARY_DIR}/prebuilt")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS include/warptune/* src/*)
  _warptune_toolchain_of(warptune_tuning_part abi needs)
  add_custom_command(OUTPUT "${folder}/built_with.cmake"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}" COMMAND "${CMAKE_COMMAND}" -E copy ${files} "${folder}"
    COMMAND "${CMAKE_COMMAND}" "-DSTAMP=${folder}/built_with.cmake" "-DWARPTUNE_INCLUDE_DIR=${WARPTUNE_INCLUDE_DIR}"
            "-DWARPTUNE_DATA_DIR=${WARPTUNE_DATA_DIR}" "-Dprocessor=${CMAKE_SYSTEM_PROCESSOR}" "-Dabi=${abi}" "-Dneeds=${needs}"
            "-Dcuda=${CMAKE_CUDA_COMPILER_VERSION}" -P "${CMAKE_CURRENT_LIST_DIR}/prebuilt.cmake"
    DEPENDS ${parts} ${sources} COMMENT "Gathering the prebuilt parts" VERBATIM)
  add_custom_target(warptune_prebuilt ALL DEPENDS "${folder}/built_with.cmake")
  install(DIRECTORY "${folder}/" DESTINATION "${CMAKE_INSTALL_LIBDIR}/warptune" USE_SOURCE_PERMISSIONS OPTIONAL)
endif()
