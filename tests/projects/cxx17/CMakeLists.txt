cmake_minimum_required(VERSION 3.25)
project(existing LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)

add_subdirectory(third_party/warptune)
enable_language(CUDA)

warptune_add_tuning(layer_norm_tuning SOURCE tune_layer_norm.cu RECORDS tuning/layer_norm.jsonl
                    HEADER layer_norm_tuned.hpp MODE COMMITTED)

add_executable(layer_norm_app layer_norm_app.cu)
target_link_libraries(layer_norm_app PRIVATE layer_norm_tuning)

warptune_add_tuning(scan_tuning SOURCE tune_scan.cu RECORDS tuning/scan.jsonl HEADER scan_tuned.hpp MODE ON_DEMAND
                    TUNE_OPTIONS --key "type=long long" --size n=6000 --budget 4)

add_executable(scan_app scan_app.cu)
target_link_libraries(scan_app PRIVATE scan_tuning)
