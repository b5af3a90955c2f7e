set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/benchmarks/bin")
link_libraries(warptune_warnings)

warptune_add_tuning(engine_tuning SOURCE tune_synthetic.cpp RECORDS "${CMAKE_CURRENT_BINARY_DIR}/unused.jsonl" HEADER unused.hpp)

warptune_add_tuning(waiting_tuning SOURCE tune_waiting.cpp RECORDS "${CMAKE_CURRENT_BINARY_DIR}/unused.jsonl" HEADER unused.hpp)

add_library(native INTERFACE)
target_compile_options(native INTERFACE -march=native)
warptune_add_tuning(race_c_tuning SOURCE race/tune_race_c.cpp RECORDS "${CMAKE_CURRENT_BINARY_DIR}/unused.jsonl" HEADER unused.hpp LINK native)
warptune_add_tuning(gate_tuning SOURCE tune_gate.cpp RECORDS "${CMAKE_CURRENT_BINARY_DIR}/unused.jsonl" HEADER unused.hpp LINK native)
add_subdirectory(launches)
add_subdirectory(mutations)
if(OpenCL_FOUND)
  warptune_add_tuning(race_opencl_tuning OPENCL SOURCE race/tune_race_opencl.cpp RECORDS "${CMAKE_CURRENT_BINARY_DIR}/unused.jsonl" HEADER unused.hpp)
endif()

add_executable(make_table make_table.cpp)
target_link_libraries(make_table PRIVATE warptune_results warptune_dependencies)
target_compile_options(make_table PRIVATE -O0)
add_custom_command(OUTPUT table.hpp learned.hpp COMMAND make_table table.hpp learned.hpp DEPENDS make_table VERBATIM)
add_executable(dispatch_cost dispatch_cost.cpp table.hpp)
target_include_directories(dispatch_cost PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
add_executable(rule_cost rule_cost.cpp learned.hpp)
target_compile_definitions(rule_cost PRIVATE DEVICE_ROWS=on_nvidia_h100_80gb_hbm3_sm_90)
target_include_directories(rule_cost PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(large_search large_search.cpp)
target_link_libraries(large_search PRIVATE warptune::engine warptune_dependencies)
_warptune_own_flags(large_search) # as a tuner's engine is built

# pipeline.py builds this into its own tuners.
add_library(recorded_device OBJECT recorded_device.cpp)
target_link_libraries(recorded_device PRIVATE warptune::warptune warptune_dependencies)
target_compile_options(recorded_device PRIVATE -O0)

if(CMAKE_CUDA_COMPILER_LOADED)
  add_executable(pool_on_gpu pool_on_gpu.cpp)
  target_link_libraries(pool_on_gpu PRIVATE warptune::warptune CUDA::cudart ${CMAKE_DL_LIBS})

  add_library(null_runtime SHARED null_runtime.cpp)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE cccl)
  target_include_directories(null_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${cccl})
  add_executable(pool_speed pool_speed.cpp)
  target_link_libraries(pool_speed PRIVATE warptune::warptune warptune_dependencies null_runtime)

  # The pools of later releases are compiled against a runtime of their own.
  if(EXISTS "${PROJECT_BINARY_DIR}/rmm/25.10/installed")
    foreach(benchmark pool_speed pool_on_gpu)
      target_compile_definitions(${benchmark} PRIVATE WITH_RMM)
      link_rmm(${benchmark} 25.10)
    endforeach()
  endif()
endif()
