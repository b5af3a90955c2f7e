cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

if(FETCH)
  include(FetchContent)
  FetchContent_Declare(warptune GIT_REPOSITORY "${CMAKE_SOURCE_DIR}/../warptune" GIT_TAG main)
  FetchContent_MakeAvailable(warptune)
else()
  add_subdirectory(third_party/warptune)
endif()

add_library(kernels STATIC repeat.cpp)
target_include_directories(kernels PUBLIC include)
target_compile_definitions(kernels PUBLIC "GREETING=\"two words\"")

warptune_add_tuning(sum_tuning SOURCE tune_sum.cpp RECORDS tuning/sum.jsonl HEADER sum_tuned.hpp LINK kernels)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE sum_tuning)

enable_testing()
warptune_add_budget_test(sum_budgets TUNING sum_tuning BUDGETS budgets.ini)
