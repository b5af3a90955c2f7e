cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX CUDA)

find_package(warptune REQUIRED)
warptune_add_tuning(flip_tuning SOURCE tune_flip.cu RECORDS tuning/flip.jsonl HEADER flip_tuned.hpp
                    MODE BUILD HEADER_OPTIONS --allow-simulated)

add_executable(app app.cu)
target_link_libraries(app PRIVATE flip_tuning)

add_library(kernels STATIC resources.cu)
warptune_add_occupancy_gate(kernels_gate TARGET kernels KERNELS staged BLOCK 128 MIN_OCCUPANCY 75)
