# The tuner inherits these flags, so it measures the code that the application runs.
add_library(host_attention_kernel INTERFACE)
target_compile_options(host_attention_kernel INTERFACE -march=native -ffp-contract=fast -Wno-psabi)

warptune_add_tuning(host_attention_tuning SOURCE tune_host_attention.cpp RECORDS tuning/host_attention.jsonl
                    HEADER host_attention_tuned.hpp LINK host_attention_kernel MODE ON_DEMAND)

add_executable(host_attention_app host_attention_app.cpp)
target_link_libraries(host_attention_app PRIVATE host_attention_tuning)
set_target_properties(host_attention_app PROPERTIES CXX_STANDARD 17)

if(CMAKE_CUDA_COMPILER_LOADED)
  warptune_add_tuning(attention_tuning SOURCE tune_attention.cu RECORDS tuning/attention.jsonl
                      HEADER attention_tuned.hpp MODE ON_DEMAND)

  add_executable(attention_app attention_app.cu)
  target_link_libraries(attention_app PRIVATE attention_tuning)
  set_target_properties(attention_app PROPERTIES CUDA_STANDARD 17)
endif()
