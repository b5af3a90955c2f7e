# Each example is also a whole project's CMakeLists.txt but for its first lines: project() and find_package(warptune).
# A real project commits its records; these go into the build folder, because they belong to this machine.
set(_warptune_records_base "${PROJECT_BINARY_DIR}")
link_libraries(warptune_warnings)

add_subdirectory(matmul)
if(OpenCL_FOUND)
  add_subdirectory(sgemm)
endif()
if(CMAKE_CUDA_COMPILER_LOADED)
  add_subdirectory(scale)
  add_subdirectory(reduce)
  add_subdirectory(conv2d)
  add_subdirectory(gemm)
  add_subdirectory(layer_norm)
  add_subdirectory(softmax)
  add_subdirectory(scan)
  add_subdirectory(inference_engine)
  # Each of its programs takes about a minute to compile, so it is built only by name.
  find_path(CUTLASS_INCLUDE_DIR cutlass/gemm/collective/collective_builder.hpp DOC "The include folder of CUTLASS 3.5 or later")
  if(CUTLASS_INCLUDE_DIR)
    add_subdirectory(hopper_gemm EXCLUDE_FROM_ALL)
  endif()
endif()
