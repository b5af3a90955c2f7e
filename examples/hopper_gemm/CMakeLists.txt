add_library(hopper_settings INTERFACE)
target_include_directories(hopper_settings SYSTEM INTERFACE "${CUTLASS_INCLUDE_DIR}")
target_compile_options(hopper_settings INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
set(CMAKE_CUDA_ARCHITECTURES 90a)

warptune_add_tuning(hopper_gemm_tuning SOURCE tune_hopper_gemm.cu RECORDS tuning/hopper_gemm.jsonl
                    HEADER hopper_gemm_tuned.hpp LINK hopper_settings MODE ON_DEMAND)

add_executable(hopper_gemm_app hopper_gemm_app.cu)
target_link_libraries(hopper_gemm_app PRIVATE hopper_gemm_tuning)
set_target_properties(hopper_gemm_app PROPERTIES CUDA_STANDARD 17)
