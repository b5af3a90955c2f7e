option(WARPTUNE_TEST_ON_GPU "Run the tests that are labelled cuda or device on the GPU, and not on the stand-in" OFF)

# The copy that "scripts/gpu-check pack" makes counts only if the machine has none.
find_package(Catch2 REQUIRED PATHS "${PROJECT_SOURCE_DIR}/build-deps/catch2")
list(APPEND CMAKE_MODULE_PATH "${Catch2_DIR}")
include(Catch)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
string(REGEX MATCH "[0-9]+" test_arch "${CMAKE_CUDA_ARCHITECTURES}")
set(test_has_mpi false)
if(WARPTUNE_MPI)
  set(test_has_mpi true)
endif()
configure_file(support/paths.hpp.in paths.hpp)

# The tests run the shared parts, so those check their indices as the tests do.
foreach(part tuning results loops)
  target_compile_definitions(warptune_${part}_part PRIVATE _GLIBCXX_ASSERTIONS)
endforeach()

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2 warptune::warptune warptune_dependencies warptune_warnings)
target_include_directories(test_main PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(test_main PUBLIC WARPTUNE_CATCH_VERSION=${Catch2_VERSION_MAJOR})
target_compile_options(test_main PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-O0;-D_GLIBCXX_ASSERTIONS>")

# Most of a test file's compile time is its headers, so each program is built as one unit. COST starts long tests first.
function(add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SPEC" "SOURCES;PROPERTIES;LAUNCHER")
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE test_main)
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CROSSCOMPILING_EMULATOR "${arg_LAUNCHER}")
  catch_discover_tests(${name}_tests TEST_PREFIX "${name}: " TEST_SPEC ${arg_SPEC} PROPERTIES TIMEOUT 900 LABELS ${name} ${arg_PROPERTIES})
endfunction()

add_subdirectory(tuners)

add_tests(unit SOURCES fingerprint/fingerprint_test.cpp compile/cuda_target_test.cpp compile/macro_file_test.cpp
          compile/batch_size_test.cpp compile/variant_compiler_test.cpp
          compile/cache_test.cpp compile/lean_includes_test.cpp schedule/pipeline_test.cpp engine/workers_test.cpp
          backends/host_test.cpp measure/statistics_test.cpp measure/race_test.cpp measure/confirmation_test.cpp
          schedule/timed_replay_test.cpp records/outcome_test.cpp records/store_test.cpp
          formats/formats_test.cpp formats/benchmarks_test.cpp formats/vllm_test.cpp formats/intervals_test.cpp
          report/budgets_test.cpp report/compare_test.cpp
          report/drift_test.cpp report/figures_test.cpp occupancy/calculator_test.cpp binary/ptxas_log_test.cpp
          search/search_space_test.cpp search/strategies_test.cpp
          space/space_test.cpp table/table_test.cpp table/learned_test.cpp formats/sizes_test.cpp
          engine/table_search_test.cpp engine/tune_test.cpp engine/inputs_test.cpp
          engine/heuristic_test.cpp engine/family_search_test.cpp table/family_test.cpp
          engine/constant_test.cpp engine/verification_test.cpp engine/screening_test.cpp
          engine/validation_test.cpp engine/fault_rule_test.cpp engine/tolerance_test.cpp
          validation/size_plan_test.cpp bounds/box_search_test.cpp table/reach_test.cpp table/freshness_test.cpp
          engine/alternatives_test.cpp engine/launch_digest_test.cpp traces/traces_test.cpp diff/ranges_test.cpp diff/reasons_test.cpp diff/read_header_test.cpp)
target_sources(unit_tests PRIVATE diff/heuristic_test.cpp)
target_link_libraries(unit_tests PRIVATE warptune::engine)
target_include_directories(unit_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_tests(system SOURCES system/arguments_test.cpp system/as_built_test.cpp system/reports_test.cpp
          system/command_line_test.cpp system/compiler_test.cpp system/docs_test.cpp system/faults_test.cpp
          system/exchange_test.cpp system/header_test.cpp system/lookup_test.cpp system/occupancy_test.cpp system/on_demand_test.cpp
          system/pipeline_test.cpp system/pool_test.cpp system/project_test.cpp system/shard_test.cpp system/table_test.cpp
          system/portable_header_test.cpp system/host_edits_test.cpp diff/command_test.cpp
          system/heuristic_test.cpp system/alternatives_test.cpp system/valid_test.cpp system/endings_test.cpp system/writers_test.cpp SPEC "~[device]" PROPERTIES COST 1)
target_sources(system_tests PRIVATE system/family_header_test.cpp system/family_tools_test.cpp system/members_on_demand_test.cpp)
target_sources(system_tests PRIVATE system/heuristic_tools_test.cpp)
target_sources(system_tests PRIVATE system/capture_test.cpp system/selection_test.cpp system/private_paths_test.cpp
                                    system/remote_script_test.cpp system/bad_usage_test.cpp system/header_names_test.cpp)
target_link_libraries(system_tests PRIVATE warptune_results)

add_tests(upkeep SOURCES upkeep/prune_test.cpp upkeep/prune_command_test.cpp upkeep/rounds_test.cpp upkeep/check_test.cpp
          upkeep/resolve_test.cpp)
target_link_libraries(upkeep_tests PRIVATE warptune::engine)
add_dependencies(upkeep_tests warptune_tool)

add_library(own_functions OBJECT machine_code/own_functions.cpp)
target_compile_options(own_functions PRIVATE -ffunction-sections -fdata-sections -fno-sanitize=all)
add_tests(machine_code SOURCES machine_code/host_test.cpp PROPERTIES COST 1)
target_link_libraries(machine_code_tests PRIVATE own_functions warptune_loops)
target_compile_definitions(machine_code_tests PRIVATE WARPTUNE_OWN_OBJECT="$<TARGET_OBJECTS:own_functions>")

# The sanitizers of g++ 12 cannot start where the kernel randomises addresses widely.
execute_process(COMMAND setarch -R true RESULT_VARIABLE refused ERROR_QUIET)
if(NOT refused)
  set(fixed_addresses setarch -R)
endif()

# The pool needs nothing else of warptune, so its tests are cheap to build once for each sanitizer.
foreach(sanitizer address thread)
  if(sanitizer STREQUAL "thread" AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
    continue()
  endif()
  add_tests(pool_${sanitizer} SOURCES memory/pool_test.cpp memory/properties_test.cpp memory/stitching_test.cpp
            memory/streams_test.cpp memory/graphs_test.cpp pytorch/allocator_test.cpp pytorch/properties_test.cpp
            LAUNCHER ${fixed_addresses})
  string(REPLACE "address" "address,undefined" flags "-fsanitize=${sanitizer};-fno-sanitize-recover=all")
  target_compile_options(pool_${sanitizer}_tests PRIVATE ${flags} -UNDEBUG)
  target_link_options(pool_${sanitizer}_tests PRIVATE ${flags})
  if(CMAKE_CUDA_COMPILER_LOADED)
    target_sources(pool_${sanitizer}_tests PRIVATE pytorch/devices_test.cpp)
    target_link_libraries(pool_${sanitizer}_tests PRIVATE stand_in)
    target_include_directories(pool_${sanitizer}_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  endif()
endforeach()

# scripts/test makes the Python environment that drives a browser and Prometheus.
foreach(service check_headers dashboard prometheus)
  add_test(NAME "services: ${service}" COMMAND "${PROJECT_BINARY_DIR}/venv/bin/pytest" -q -p no:cacheprovider
                                               "${CMAKE_CURRENT_SOURCE_DIR}/services/test_${service}.py")
  set_tests_properties("services: ${service}" PROPERTIES ENVIRONMENT "WARPTUNE=$<TARGET_FILE:warptune_tool>" TIMEOUT 300)
endforeach()

if(OpenCL_FOUND)
  target_sources(unit_tests PRIVATE backends/opencl_test.cpp)
  target_link_libraries(unit_tests PRIVATE warptune_opencl OpenCL::OpenCL)
  target_sources(system_tests PRIVATE system/opencl_test.cpp)
endif()

if(CMAKE_CUDA_COMPILER_LOADED)
  add_subdirectory(stand_in)
  set(stand_in_path "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/stand-in")
  add_test(NAME "services: gpu_check" COMMAND "${PROJECT_BINARY_DIR}/venv/bin/pytest" -q -p no:cacheprovider
                                              "${CMAKE_CURRENT_SOURCE_DIR}/services/test_gpu_check.py")
  set_tests_properties("services: gpu_check" PROPERTIES TIMEOUT 600 ENVIRONMENT "WARPTUNE_BUILD=${PROJECT_BINARY_DIR}")

  # scripts/test installs the oldest release of RMM that works, and one whose resources have no base class.
  foreach(release 25.10 26.10)
    if(EXISTS "${PROJECT_BINARY_DIR}/rmm/${release}/installed")
      add_executable(rmm_client_${release} tuners/rmm_client.cpp)
      link_rmm(rmm_client_${release} ${release})
      target_link_libraries(rmm_client_${release} PRIVATE warptune::warptune warptune_warnings CUDA::cudart)
      add_test(NAME "rmm: a pool serves release ${release}" COMMAND "${CMAKE_COMMAND}" -E env ${stand_in_path} $<TARGET_FILE:rmm_client_${release}>)
    endif()
  endforeach()

  if(WARPTUNE_MPI)
    target_sources(system_tests PRIVATE system/mpi_test.cpp)
  endif()
  target_sources(system_tests PRIVATE system/bench_test.cpp system/cuda_compile_test.cpp system/cuda_test.cpp
                                      system/devices_test.cpp system/existing_project_test.cpp
                                      system/cuda_pipeline_test.cpp system/inspect_test.cpp system/installed_test.cpp
                                      system/launches_test.cpp system/library_kernels_test.cpp system/streams_test.cpp
                                      system/cuda_validation_test.cpp system/bounds_test.cpp system/cuda_edits_test.cpp
                                      system/cuda_header_test.cpp system/kernel_forms_test.cpp
                                      system/attention_test.cpp system/cuda_alternatives_test.cpp system/cuda_members_test.cpp system/constants_test.cpp)
  if(TARGET tune_scan_cccl)
    target_sources(system_tests PRIVATE system/policy_selector_test.cpp)
  endif()
  target_sources(system_tests PRIVATE system/heuristic_plan_test.cpp)
  target_sources(machine_code_tests PRIVATE machine_code/device_test.cpp)
  set(cuda_sources backends/cuda_test.cu backends/cuda_peaks_test.cpp backends/cuda_runtime_test.cu memory/cuda_test.cu
                   memory/cuda_graph_test.cu)
  if(WARPTUNE_TEST_ON_GPU)
    set(on_gpu ENVIRONMENT WARPTUNE_TEST_ON_GPU=1)
    add_tests(cuda SOURCES ${cuda_sources} SPEC "~[model]" PROPERTIES ${on_gpu})
  else()
    add_tests(cuda SOURCES ${cuda_sources}
              PROPERTIES ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=set:${PROJECT_BINARY_DIR}/stand-in"
                         ENVIRONMENT "WARPTUNE_STAND_IN=${test_arch}")
  endif()
  target_link_libraries(cuda_tests PRIVATE warptune::cuda)
  target_include_directories(cuda_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  catch_discover_tests(system_tests TEST_PREFIX "device: " TEST_SPEC "[device]" PROPERTIES TIMEOUT 900 LABELS device COST 2 ${on_gpu})

  # All that the tests labelled cuda and device run.
  add_custom_target(device_test_programs)
  add_dependencies(device_test_programs cuda_tests system_tests stand_in warptune_tool warptune_prebuilt tune_scale tune_reduce tune_conv2d conv2d_app
                   tune_gemm gemm_app tune_softmax inference_engine tune_stencil tune_cuda_faults tune_cuda_on_demand tune_cuda_macros tune_streams
                   tune_streams_per_thread tune_mixed tune_honest tune_library_kernels tune_validated tune_growing tune_launches launches_app static_pool
                   pool_in_graphs tune_attention)
endif()
