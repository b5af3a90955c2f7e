cmake_minimum_required(VERSION 3.25)
project(edited_host LANGUAGES CXX)
add_subdirectory(third_party/warptune)

add_library(inner STATIC inner.cpp)
add_library(archive STATIC archive.cpp unused.cpp)
target_link_libraries(archive PRIVATE inner)
add_library(shared SHARED shared.cpp)
add_library(elsewhere STATIC EXCLUDE_FROM_ALL elsewhere.cpp)
target_link_libraries(archive PRIVATE "$<$<PLATFORM_ID:Windows>:elsewhere>" -Lvendor/client)

warptune_add_tuning(tuning SOURCE tune.cpp RECORDS records.jsonl HEADER tuned.hpp MODE COMMITTED LINK archive shared
                    TUNE_OPTIONS --validation-time 0.05s)
add_library(client STATIC inner.cpp)
target_link_libraries(client PRIVATE tuning)
add_dependencies(client tuning_header)
target_include_directories(tune PRIVATE first second)
target_compile_options(tune PRIVATE "SHELL:-imacros \"${CMAKE_SOURCE_DIR}/macros.hpp\"" "@${CMAKE_SOURCE_DIR}/flags.rsp")
