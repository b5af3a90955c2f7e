warptune_add_tuning(sgemm_tuning OPENCL SOURCE tune_sgemm.cpp RECORDS tuning/sgemm.jsonl HEADER sgemm_tuned.hpp
                    MODE ON_DEMAND)

find_package(CLBlast QUIET)
if(CLBlast_FOUND)
  target_link_libraries(tune_sgemm PRIVATE clblast)
  target_compile_definitions(tune_sgemm PRIVATE WITH_CLBLAST)
endif()

add_executable(sgemm_app sgemm_app.cpp)
target_link_libraries(sgemm_app PRIVATE sgemm_tuning OpenCL::OpenCL)
target_compile_definitions(sgemm_app PRIVATE "SGEMM_FILE=\"${CMAKE_CURRENT_SOURCE_DIR}/sgemm.cl\"")
