set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/benchmarks/bin")
link_libraries(warptune_warnings)

warptune_add_tuning(engine_tuning SOURCE tune_synthetic.cpp RECORDS "${CMAKE_CURRENT_BINARY_DIR}/unused.jsonl" HEADER unused.hpp)

add_executable(make_table make_table.cpp)
target_link_libraries(make_table PRIVATE warptune::warptune warptune_dependencies)
target_compile_options(make_table PRIVATE -O0)
add_custom_command(OUTPUT table.hpp COMMAND make_table table.hpp DEPENDS make_table VERBATIM)
add_executable(dispatch_cost dispatch_cost.cpp table.hpp)
target_include_directories(dispatch_cost PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(large_search large_search.cpp)
target_link_libraries(large_search PRIVATE warptune::engine warptune_dependencies)
target_compile_options(large_search PRIVATE ${WARPTUNE_ENGINE_FLAGS}) # as a tuner's engine is built
