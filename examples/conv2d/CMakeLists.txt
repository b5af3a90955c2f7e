warptune_add_tuning(conv2d_tuning SOURCE tune_conv2d.cu RECORDS tuning/conv2d.jsonl HEADER conv2d_tuned.hpp
                    MODE ON_DEMAND)

find_library(CUDNN_LIBRARY cudnn HINTS "${CUDAToolkit_LIBRARY_DIR}")
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(CUDNN_LIBRARY AND CUDNN_INCLUDE_DIR)
  target_sources(tune_conv2d PRIVATE cudnn_baseline.cu)
  target_compile_definitions(tune_conv2d PRIVATE CONV2D_HAS_CUDNN)
  target_include_directories(tune_conv2d SYSTEM PRIVATE "${CUDNN_INCLUDE_DIR}")
  target_link_libraries(tune_conv2d PRIVATE "${CUDNN_LIBRARY}")
endif()

add_executable(conv2d_app conv2d_app.cu)
target_link_libraries(conv2d_app PRIVATE conv2d_tuning)
