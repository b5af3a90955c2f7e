warptune_add_tuning(reduce_tuning SOURCE tune_reduce.cu RECORDS tuning/reduce.jsonl HEADER reduce_tuned.hpp
                    MODE ON_DEMAND)

add_executable(reduce_app reduce_app.cu)
target_link_libraries(reduce_app PRIVATE reduce_tuning)
