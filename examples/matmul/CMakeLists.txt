# The tuner inherits these flags, so it measures the code that the application runs.
add_library(matmul_kernel INTERFACE)
target_compile_options(matmul_kernel INTERFACE -march=native -ffp-contract=fast -Wno-psabi)

warptune_add_tuning(matmul_tuning SOURCE tune_matmul.cpp RECORDS tuning/matmul.jsonl HEADER matmul_tuned.hpp
                    LINK matmul_kernel MODE ON_DEMAND)

add_executable(matmul_app matmul_app.cpp)
target_link_libraries(matmul_app PRIVATE matmul_tuning)

# This one also logs the sizes that it meets, for "tune_matmul tune --sizes matmul.sizes.csv".
add_executable(matmul_server matmul_server.cpp)
target_link_libraries(matmul_server PRIVATE matmul_tuning)
target_compile_definitions(matmul_server PRIVATE WARPTUNE_CAPTURE)
