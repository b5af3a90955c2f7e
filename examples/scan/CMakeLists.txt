warptune_add_tuning(scan_tuning SOURCE tune_scan.cu RECORDS tuning/scan.jsonl HEADER scan_tuned.hpp
                    MODE ON_DEMAND)

add_executable(scan_app scan_app.cu)
target_link_libraries(scan_app PRIVATE scan_tuning)
set_target_properties(scan_app PROPERTIES CUDA_STANDARD 17)
