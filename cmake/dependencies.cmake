# Finds the header-only libraries that the engine uses. Nothing is downloaded unless that is asked for.

option(WARPTUNE_FETCH_DEPENDENCIES "Download the libraries that warptune needs and cannot find" OFF)

function(_warptune_require package target header debian repository tag)
  if(NOT TARGET ${target})
    find_package(${package} QUIET)
  endif()
  if(TARGET ${target})
    target_link_libraries(warptune_dependencies INTERFACE ${target})
    return()
  endif()
  find_path(WARPTUNE_${package}_INCLUDE_DIR ${header})
  set(folder "${WARPTUNE_${package}_INCLUDE_DIR}")
  if(NOT folder AND WARPTUNE_FETCH_DEPENDENCIES)
    include(FetchContent)
    FetchContent_Declare(warptune_${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR include)
    FetchContent_MakeAvailable(warptune_${package})
    set(folder "${warptune_${package}_SOURCE_DIR}/include")
  endif()
  if(NOT folder)
    string(CONCAT complaint "warptune needs ${package}: install it (${debian} on Debian and Ubuntu), add its prefix to "
                            "CMAKE_PREFIX_PATH, or set WARPTUNE_FETCH_DEPENDENCIES=ON to download it.")
    set_property(GLOBAL PROPERTY WARPTUNE_MISSING_DEPENDENCY "${complaint}")
    return()
  endif()
  target_include_directories(warptune_dependencies SYSTEM INTERFACE "${folder}")
endfunction()

# A project that only uses committed headers needs none of them, so a missing one is an error only where it is used.
function(_warptune_require_dependencies)
  get_property(complaint GLOBAL PROPERTY WARPTUNE_MISSING_DEPENDENCY)
  if(complaint)
    message(FATAL_ERROR "${complaint}")
  endif()
endfunction()

add_library(warptune_dependencies INTERFACE)
target_link_libraries(warptune_dependencies INTERFACE ${CMAKE_DL_LIBS} pthread)
_warptune_require(nlohmann_json nlohmann_json::nlohmann_json nlohmann/json.hpp nlohmann-json3-dev
                  https://github.com/nlohmann/json.git v3.11.2)
_warptune_require(cxxopts cxxopts::cxxopts cxxopts.hpp libcxxopts-dev https://github.com/jarro2783/cxxopts.git v3.1.1)
_warptune_require(fmt fmt::fmt-header-only fmt/format.h libfmt-dev https://github.com/fmtlib/fmt.git 9.1.0)
