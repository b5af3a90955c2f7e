# Defines warptune's targets in the project that uses it, from WARPTUNE_INCLUDE_DIR and WARPTUNE_DATA_DIR.
# The engine is header-only; these targets compile its parts once for each project, unless prebuilt ones fit.

include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/prebuilt.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/link_inputs.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tuner.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/add_tuning.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/occupancy_gate.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/budget_test.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/dashboard.cmake")
set_property(GLOBAL PROPERTY WARPTUNE_INCLUDE_DIR "${WARPTUNE_INCLUDE_DIR}")
set_property(GLOBAL PROPERTY WARPTUNE_DATA_DIR "${WARPTUNE_DATA_DIR}")

# For shape.hpp and launch.cuh, which leave an application its C++17.
add_library(warptune_launch INTERFACE)
add_library(warptune::launch ALIAS warptune_launch)
target_include_directories(warptune_launch INTERFACE "${WARPTUNE_INCLUDE_DIR}")
target_compile_features(warptune_launch INTERFACE cxx_std_17)

add_library(warptune_headers INTERFACE)
add_library(warptune::warptune ALIAS warptune_headers)
target_link_libraries(warptune_headers INTERFACE warptune_launch)
target_compile_features(warptune_headers INTERFACE cxx_std_20)

set(WARPTUNE_ENGINE_FLAGS "" CACHE STRING "Flags for warptune's own code, after those of the build type; empty leaves the choice to warptune")

# This code spends its run time waiting for candidates and compilers. So it gets -O1 where it is built once and installed,
# and -Og, which compiles a quarter sooner, inside a user's project. Its few hot loops always get -O1.
# A project's -ffast-math would make it blind to NaN.
function(_warptune_own_flags target)
  set(flags ${WARPTUNE_ENGINE_FLAGS})
  if(NOT flags AND (CMAKE_PROJECT_NAME STREQUAL "warptune" OR target MATCHES "loops|opencl|scan|tool"))
    set(flags -O1)
  elseif(NOT flags)
    set(flags -Og)
  endif()
  target_compile_options(${target} PRIVATE ${flags} -fno-fast-math)
endfunction()

_warptune_find_prebuilt()

# Each part links those below it.
_warptune_add_part(warptune_engine tuning)
_warptune_add_part(warptune_results results)
_warptune_add_part(warptune_loops loops)
target_link_libraries(warptune_engine INTERFACE warptune_results)
target_link_libraries(warptune_results INTERFACE warptune_loops)
add_library(warptune::engine ALIAS warptune_engine)

add_library(warptune_main STATIC EXCLUDE_FROM_ALL "${WARPTUNE_DATA_DIR}/src/main.cpp")
add_library(warptune::main ALIAS warptune_main)
target_link_libraries(warptune_main PUBLIC warptune_engine)

get_property(warptune_prebuilt_folder GLOBAL PROPERTY WARPTUNE_PREBUILT_FOLDER)
if(warptune_prebuilt_folder)
  add_executable(warptune_scan IMPORTED GLOBAL)
  set_target_properties(warptune_scan PROPERTIES IMPORTED_LOCATION "${warptune_prebuilt_folder}/warptune_scan")
else()
  add_executable(warptune_scan EXCLUDE_FROM_ALL "${WARPTUNE_DATA_DIR}/src/scan.cpp")
  target_link_libraries(warptune_scan PRIVATE warptune_headers warptune_dependencies)
  set_target_properties(warptune_scan PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/warptune-internal")
  _warptune_own_flags(warptune_scan)
endif()

add_executable(warptune_tool EXCLUDE_FROM_ALL "${WARPTUNE_DATA_DIR}/tools/warptune.cpp")
# Its calls hold JSON values, so it cannot share a prebuilt part, which may have another release of that library.
target_link_libraries(warptune_tool PRIVATE warptune_results_part warptune_loops_part warptune_headers warptune_dependencies)
set_target_properties(warptune_tool PROPERTIES OUTPUT_NAME warptune)
_warptune_own_flags(warptune_tool)
_warptune_embed_dashboard(warptune_tool)
if(warptune_prebuilt_folder AND EXISTS "${WARPTUNE_INSTALLED_TOOL}")
  add_executable(warptune::tool IMPORTED GLOBAL)
  set_target_properties(warptune::tool PROPERTIES IMPORTED_LOCATION "${WARPTUNE_INSTALLED_TOOL}")
else()
  add_executable(warptune::tool ALIAS warptune_tool)
endif()

# Makes the warptune command part of the default build, unless it is installed.
function(_warptune_require_tool)
  get_target_property(installed warptune::tool IMPORTED)
  if(NOT installed)
    _warptune_require_dependencies()
    set_target_properties(warptune_tool PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
endfunction()

_warptune_tuner_obstacle(warptune_obstacle CUDA)
if(NOT warptune_obstacle)
  _warptune_cuda_backend(backend "${CMAKE_CUDA_ARCHITECTURES}")
endif()
