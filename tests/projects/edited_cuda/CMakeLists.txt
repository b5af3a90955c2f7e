cmake_minimum_required(VERSION 3.25)
project(edited_cuda LANGUAGES CXX CUDA)
add_subdirectory(third_party/warptune)

warptune_add_tuning(tuning SOURCE tune.cu RECORDS records.jsonl HEADER tuned.hpp MODE COMMITTED LINK grids
                    HEADER_OPTIONS --allow-simulated --cache warm TUNE_OPTIONS --validation-time 0.05s)
target_compile_options(tune PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:SHELL:--options-file \"${CMAKE_SOURCE_DIR}/flags.rsp\">")
add_library(grids STATIC grids.cpp unused.cpp)
