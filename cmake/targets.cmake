# Defines warptune's targets in the project that uses it, from WARPTUNE_INCLUDE_DIR and WARPTUNE_DATA_DIR.
# The engine is header-only; these targets compile it once for each project, with that project's compilers.

include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tuner.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/add_tuning.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/occupancy_gate.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/budget_test.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/dashboard.cmake")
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

add_library(warptune_engine STATIC EXCLUDE_FROM_ALL "${WARPTUNE_DATA_DIR}/src/engine.cpp")
add_library(warptune::engine ALIAS warptune_engine)
target_link_libraries(warptune_engine PUBLIC warptune_headers PRIVATE warptune_dependencies)

add_library(warptune_main STATIC EXCLUDE_FROM_ALL "${WARPTUNE_DATA_DIR}/src/main.cpp")
add_library(warptune::main ALIAS warptune_main)
target_link_libraries(warptune_main PUBLIC warptune_engine)

add_executable(warptune_scan EXCLUDE_FROM_ALL "${WARPTUNE_DATA_DIR}/src/scan.cpp")
target_link_libraries(warptune_scan PRIVATE warptune_headers)
set_target_properties(warptune_scan PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/warptune-internal")

add_executable(warptune_tool EXCLUDE_FROM_ALL "${WARPTUNE_DATA_DIR}/tools/warptune.cpp")
add_executable(warptune::tool ALIAS warptune_tool)
target_link_libraries(warptune_tool PRIVATE warptune_headers warptune_dependencies)
set_target_properties(warptune_tool PROPERTIES OUTPUT_NAME warptune)
_warptune_embed_dashboard(warptune_tool)

# -O1 builds in half the time of -O3, and these spend their run time waiting for candidates and compilers.
set(WARPTUNE_ENGINE_FLAGS "-O1" CACHE STRING "Flags for warptune's own code, after those of the build type")
foreach(target warptune_engine warptune_scan warptune_tool)
  target_compile_options(${target} PRIVATE ${WARPTUNE_ENGINE_FLAGS})
endforeach()

# A project's -ffast-math would make the engine blind to NaN.
target_compile_options(warptune_engine PRIVATE -fno-fast-math)

_warptune_tuner_obstacle(warptune_obstacle CUDA)
if(NOT warptune_obstacle)
  _warptune_cuda_backend(backend "${CMAKE_CUDA_ARCHITECTURES}")
endif()
