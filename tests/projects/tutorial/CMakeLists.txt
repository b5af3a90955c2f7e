cmake_minimum_required(VERSION 3.25)
project(my_project LANGUAGES CXX CUDA)
set(CMAKE_CUDA_STANDARD 17)
add_executable(app app.cu)

find_package(warptune REQUIRED)
warptune_add_tuning(saxpy_tuning SOURCE tune_saxpy.cu RECORDS tuning/saxpy.jsonl HEADER saxpy_tuned.hpp MODE COMMITTED)
target_link_libraries(app PRIVATE saxpy_tuning)
