warptune_add_tuning(gemm_tuning SOURCE tune_gemm.cu RECORDS tuning/gemm.jsonl HEADER gemm_tuned.hpp
                    MODE ON_DEMAND)
find_path(CUBLAS_INCLUDE_DIR cublas_v2.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(TARGET CUDA::cublas AND CUBLAS_INCLUDE_DIR)
  target_compile_definitions(tune_gemm PRIVATE GEMM_HAS_CUBLAS)
  target_link_libraries(tune_gemm PRIVATE CUDA::cublas)
endif()

add_executable(gemm_app gemm_app.cu)
target_link_libraries(gemm_app PRIVATE gemm_tuning)
