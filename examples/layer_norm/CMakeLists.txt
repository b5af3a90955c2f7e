warptune_add_tuning(layer_norm_tuning SOURCE tune_layer_norm.cu RECORDS tuning/layer_norm.jsonl HEADER layer_norm_tuned.hpp
                    MODE ON_DEMAND)

add_executable(layer_norm_app layer_norm_app.cu)
target_link_libraries(layer_norm_app PRIVATE layer_norm_tuning)
set_target_properties(layer_norm_app PROPERTIES CUDA_STANDARD 17)
