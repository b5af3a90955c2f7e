# The tuner that ../launches.py runs. This is a folder of warptune's own build, and also a project of its own, so that
# it can be built against any installed release.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(warptune_launches LANGUAGES CXX)
  find_package(warptune REQUIRED)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()

# Without warptune_add_tuning it does not know its flags, so no run spends time on compiling a fingerprint.
add_executable(tune_recorded_launches tune_recorded_launches.cpp)
target_link_libraries(tune_recorded_launches PRIVATE warptune::engine)
