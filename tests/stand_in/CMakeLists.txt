# The stand-in has the real runtime's file name and symbol versions. So LD_LIBRARY_PATH alone puts any program that
# links the shared runtime onto it, and the same binaries run on a GPU without it.
set(soname "libcudart.so.${CUDAToolkit_VERSION_MAJOR}")
file(CONFIGURE OUTPUT exports.map CONTENT "${soname} { global: cuda*; __cuda*; warptune_*; local: *; };\n")

add_library(stand_in_code OBJECT api_devices.cpp api_driver.cpp api_graphs.cpp api_kernels.cpp api_launches.cpp api_memory.cpp
                                 api_modules.cpp api_per_thread.cpp api_streams.cpp arithmetic.cpp decode.cpp execute.cpp module.cpp movement.cpp)
target_include_directories(stand_in_code SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(stand_in_code PRIVATE warptune::warptune warptune_warnings)
target_compile_options(stand_in_code PRIVATE -O2)
set_target_properties(stand_in_code PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# PyTorch needs functions that the stand-in lacks, if only to load. LD_PRELOAD puts the second library in front of the
# real runtime, which supplies those.
foreach(library stand_in stand_in_preload)
  add_library(${library} SHARED $<TARGET_OBJECTS:stand_in_code>)
  target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${library} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-in")
endforeach()
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cudart SOVERSION ${CUDAToolkit_VERSION_MAJOR})

add_library(stand_in_tools SHARED tools.cpp)
target_include_directories(stand_in_tools SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(stand_in_tools PRIVATE warptune_warnings)
set_target_properties(stand_in_tools PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-in")

# It has a folder of its own, where the real runtime of other programs cannot find it.
add_library(stand_in_driver SHARED driver.cpp)
target_include_directories(stand_in_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(stand_in_driver PRIVATE warptune_warnings)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand-in/driver")
