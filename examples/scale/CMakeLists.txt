warptune_add_tuning(scale_tuning SOURCE tune_scale.cu RECORDS tuning/scale.jsonl HEADER scale_tuned.hpp
                    MODE ON_DEMAND)

add_executable(scale_app scale_app.cu)
target_link_libraries(scale_app PRIVATE scale_tuning)
