warptune_add_tuning(softmax_tuning SOURCE tune_softmax.cu RECORDS tuning/softmax.jsonl HEADER softmax_tuned.hpp MODE ON_DEMAND)

add_executable(softmax_app softmax_app.cu)
target_link_libraries(softmax_app PRIVATE softmax_tuning)
