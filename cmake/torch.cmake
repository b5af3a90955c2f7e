# The pool as PyTorch's allocator: a library and the Python module that loads it, side by side in python/.

set(folder "${PROJECT_BINARY_DIR}/python")
add_library(warptune_torch MODULE src/torch/entry_points.cpp)
target_link_libraries(warptune_torch PRIVATE warptune::warptune warptune_warnings CUDA::cudart)
# Graphs call back into it when they end, so it is never unloaded.
target_link_options(warptune_torch PRIVATE LINKER:-z,nodelete)
set_target_properties(warptune_torch PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${folder}>" CXX_VISIBILITY_PRESET hidden
                                                INSTALL_RPATH_USE_LINK_PATH ON)
configure_file(src/torch/warptune_torch.py "${folder}/warptune_torch.py" COPYONLY)

install(TARGETS warptune_torch DESTINATION "${CMAKE_INSTALL_LIBDIR}/warptune/python" OPTIONAL)
install(FILES src/torch/warptune_torch.py DESTINATION "${CMAKE_INSTALL_LIBDIR}/warptune/python")
