# Each example is also a whole project's CMakeLists.txt but for its first lines: project() and find_package(warptune).
# A real project commits its records; these go into the build folder, because they belong to this machine.
set(EXAMPLE_RECORDS "${PROJECT_BINARY_DIR}/tuning")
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
  add_subdirectory(inference_engine)
endif()
