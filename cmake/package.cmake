# The target "package": CPack packs what install.cmake installs, as an archive and, where dpkg is, as a Debian package.

set(CPACK_GENERATOR TGZ)
find_program(WARPTUNE_DPKG_SHLIBDEPS dpkg-shlibdeps DOC "Finds the libraries that the Debian package needs")
if(WARPTUNE_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)

set(CPACK_PACKAGE_FILE_NAME "${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_VENDOR "The warptune authors")
set(CPACK_PACKAGE_CONTACT "The warptune authors" CACHE STRING "The package's maintainer, as 'Name <address>'")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_PACKAGE_DESCRIPTION "warptune checks and times a kernel's configurations, and writes the winners into a header.
This package holds its headers, its CMake functions, its prebuilt engine and the warptune command.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The CUDA toolkit is left out: only CUDA tuners need it, and it comes under many names, or from no package at all.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "cmake (>= 3.25), g++ | c++-compiler, libcxxopts-dev, libfmt-dev, nlohmann-json3-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "make | ninja-build")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libjs-chart.js")

include(CPack)
