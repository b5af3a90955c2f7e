# Settings for building warptune itself. A project that uses warptune gets none of them.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

option(WARPTUNE_CUDA "Build the CUDA parts, if nvcc is found" ON)
if(WARPTUNE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(WARPTUNE_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE found ERROR_QUIET)
    if(NOT found MATCHES "^([0-9]+)\\.([0-9])")
      string(REGEX MATCH "(8)(6)" found "86")
    endif()
    set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_MATCH_1}${CMAKE_MATCH_2}" CACHE STRING "This machine's GPU, or else sm_86")
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
else()
  message(STATUS "warptune: building without CUDA")
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
option(WARPTUNE_MPI "Build tuners that share a search among the ranks of mpirun or srun" ${MPI_CXX_FOUND})
find_package(OpenCL QUIET)

add_library(warptune_warnings INTERFACE)
target_compile_options(warptune_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(WARPTUNE_WARNINGS_AS_ERRORS)
  target_compile_options(warptune_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

# Links a release of RMM that install_rmm of scripts/common.sh has fetched. Each brings its own CCCL.
function(link_rmm target release)
  set(folder "${PROJECT_BINARY_DIR}/rmm/${release}")
  target_compile_definitions(${target} PRIVATE LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE)
  target_include_directories(${target} SYSTEM BEFORE PRIVATE "${folder}/librmm/include" "${folder}/librmm/include/rapids"
                                                             "${folder}/rapids_logger/include")
  target_link_libraries(${target} PRIVATE "${folder}/librmm/lib64/librmm.so" "${folder}/rapids_logger/lib64/librapids_logger.so")
  target_link_options(${target} PRIVATE LINKER:--no-as-needed) # librmm finds its logger only if that is loaded already
endfunction()
