# Builds a tuner's program, with the settings of the targets that it tunes for.

option(WARPTUNE_MPI "Build tuners that share a search among the ranks of mpirun or srun" OFF)

# Why a tuner in this language cannot be built here, or nothing.
function(_warptune_tuner_obstacle result language)
  get_property(obstacle GLOBAL PROPERTY WARPTUNE_MISSING_DEPENDENCY)
  if(language STREQUAL "CUDA" AND CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.4)
    set(obstacle "A CUDA tuner needs nvcc 12.4 or later, and this is ${CMAKE_CUDA_COMPILER_VERSION}.")
  elseif(language STREQUAL "CUDA" AND NOT CMAKE_CUDA_COMPILER_LOADED)
    set(obstacle "A CUDA tuner needs the CUDA language; add it to project().")
  endif()
  set(${result} "${obstacle}" PARENT_SCOPE)
endfunction()

# Raises a target's CUDA files to C++20, whatever the project's own standard is.
function(_warptune_cuda_20 target)
  # CMake 3.25.1 knows no flag for C++20 in nvcc.
  if(NOT "cuda_std_20" IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION "-std=c++20" CACHE INTERNAL "")
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION "-std=c++20" CACHE INTERNAL "")
  endif()
  get_target_property(standard ${target} CUDA_STANDARD)
  if(NOT standard MATCHES "^2")
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20)
  endif()
endfunction()

# The CUDA backend's kernels are built once for each list of architectures, and the rest of it only once.
function(_warptune_cuda_backend result architectures)
  set(target warptune_cuda)
  if(TARGET warptune_cuda)
    get_target_property(built warptune_cuda CUDA_ARCHITECTURES)
    if(NOT built STREQUAL architectures)
      string(MAKE_C_IDENTIFIER "warptune_cuda_${architectures}" target)
    endif()
  endif()
  if(NOT TARGET warptune_cuda_host)
    _warptune_add_part(warptune_cuda_host cuda_host)
    target_include_directories(warptune_cuda_host_part SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  endif()
  if(NOT TARGET ${target})
    get_property(data GLOBAL PROPERTY WARPTUNE_DATA_DIR)
    add_library(${target} STATIC EXCLUDE_FROM_ALL "${data}/src/parts/cuda_kernels.cu")
    target_link_libraries(${target} PUBLIC warptune_headers PRIVATE warptune_cuda_host)
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}" CUDA_SEPARABLE_COMPILATION OFF)
    _warptune_cuda_20(${target})
    if(target STREQUAL "warptune_cuda")
      # A directory in which CUDA is not enabled knows no such feature.
      if("cuda_std_20" IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
        target_compile_features(warptune_headers INTERFACE "$<$<BOOL:$<CUDA_COMPILER_ID>>:cuda_std_20>")
      endif()
      add_library(warptune::cuda ALIAS warptune_cuda)
    endif()
  endif()
  set(${result} ${target} PARENT_SCOPE)
endfunction()

# Builds one of the optional one-line sources, once.
function(_warptune_optional_part name library)
  if(NOT TARGET warptune_${name})
    get_property(data GLOBAL PROPERTY WARPTUNE_DATA_DIR)
    add_library(warptune_${name} OBJECT EXCLUDE_FROM_ALL "${data}/src/${name}.cpp")
    target_link_libraries(warptune_${name} PRIVATE warptune_headers warptune_dependencies ${library})
    _warptune_own_flags(warptune_${name})
  endif()
endfunction()

# Gives the tuner all that its LINK targets are compiled with, their private settings too.
function(_warptune_inherit tuner links architectures_variable)
  foreach(link IN LISTS links)
    target_link_libraries(${tuner} PRIVATE ${link})
    if(NOT TARGET ${link})
      continue()
    endif()
    get_target_property(type ${link} TYPE)
    get_target_property(imported ${link} IMPORTED)
    if(imported OR type STREQUAL "INTERFACE_LIBRARY")
      continue()
    endif()
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
      set_property(TARGET ${tuner} APPEND PROPERTY ${property} "$<TARGET_PROPERTY:${link},${property}>")
    endforeach()
    target_compile_options(${tuner} PRIVATE "$<FILTER:$<TARGET_PROPERTY:${link},COMPILE_OPTIONS>,EXCLUDE,^--?std=[a-z]+[+][+][019]>")
    get_target_property(architectures ${link} CUDA_ARCHITECTURES)
    if(NOT architectures MATCHES "^$|NOTFOUND$")
      set(${architectures_variable} "${architectures}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Compiles into the tuner how it was built, with the hash that tells whether its code has changed.
function(_warptune_fingerprint tuner source language folder)
  set(stem "${folder}/build_info$<CONFIG>")
  set(commands "${CMAKE_BINARY_DIR}/compile_commands.json")
  # Variants are compiled with the very command that the build runs, which CMake writes down on request.
  set_target_properties(${tuner} PROPERTIES EXPORT_COMPILE_COMMANDS ON UNITY_BUILD OFF)
  target_include_directories(${tuner} PRIVATE "${stem}")
  # With a section for each function, the relocations show all that one reaches.
  target_compile_options(${tuner} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-ffunction-sections;-fdata-sections>"
                                          "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffunction-sections,-fdata-sections>")
  _warptune_object_folder(objects ${tuner})
  _warptune_find_link_inputs(${tuner})
  get_property(own_include GLOBAL PROPERTY WARPTUNE_INCLUDE_DIR)
  set(host_compiler "${CMAKE_CXX_COMPILER}")
  if(IS_ABSOLUTE "${CMAKE_CUDA_HOST_COMPILER}")
    set(host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
  endif()

  set(lines "source\t${source}" "language\t${language}" "compiler\t${CMAKE_${language}_COMPILER}" "host_compiler\t${host_compiler}"
            "compile_commands\t${commands}" "object_folder\t${objects}" "info_source\t${stem}.cpp"
            "tuning\t$<TARGET_PROPERTY:${tuner},WARPTUNE_TUNING>" "header\t$<TARGET_PROPERTY:${tuner},WARPTUNE_HEADER>"
            "warptune_include\t${own_include}/warptune" "root\t${CMAKE_BINARY_DIR}" "root\t${CMAKE_SOURCE_DIR}"
            "$<TARGET_GENEX_EVAL:${tuner},$<JOIN:$<TARGET_PROPERTY:${tuner},WARPTUNE_LINK_INPUTS>,\n>>"
            "link_folder\t$<JOIN:$<TARGET_PROPERTY:${tuner},LINK_DIRECTORIES>,\nlink_folder\t>")
  foreach(each IN LISTS CMAKE_${language}_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND lines "link_folder\t${each}")
  endforeach()
  foreach(each IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES CMAKE_CUDA_IMPLICIT_INCLUDE_DIRECTORIES
                        CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES CUDAToolkit_INCLUDE_DIRS)
    list(APPEND lines "toolchain_include\t${each}")
  endforeach()
  list(JOIN lines "\n" text)
  file(GENERATE OUTPUT "${stem}.txt" CONTENT "${text}\n" CONDITION "$<COMPILE_LANGUAGE:${language}>" TARGET ${tuner})

  # Each run of CMake writes the commands anew. The products keep their times while their text stays, so nothing is rebuilt.
  add_custom_command(OUTPUT "${stem}.stamp" BYPRODUCTS "${stem}.cpp" "${stem}/warptune_toolchain_mark.hpp"
                     COMMAND warptune_scan "${stem}" COMMAND "${CMAKE_COMMAND}" -E touch "${stem}.stamp"
                     DEPENDS warptune_scan "${stem}.txt" "${source}" "${commands}"
                             "$<TARGET_GENEX_EVAL:${tuner},$<TARGET_PROPERTY:${tuner},WARPTUNE_LINK_FILES>>"
                     DEPFILE "${stem}.d" COMMENT "Fingerprinting ${tuner}" VERBATIM)
  target_sources(${tuner} PRIVATE "${stem}.stamp" "${stem}.cpp")
endfunction()

function(_warptune_add_tuner tuner source language folder links opencl)
  add_executable(${tuner} "${source}")
  set(architectures "${CMAKE_CUDA_ARCHITECTURES}")
  _warptune_inherit(${tuner} "${links}" architectures)
  target_link_libraries(${tuner} PRIVATE warptune::main)
  if(WARPTUNE_MPI)
    if(NOT TARGET warptune_mpi)
      set(MPI_CXX_SKIP_MPICXX ON)
      find_package(MPI REQUIRED COMPONENTS CXX)
      _warptune_optional_part(mpi MPI::MPI_CXX)
    endif()
    target_link_libraries(${tuner} PRIVATE warptune_mpi)
  endif()
  # Variants that are compiled as shared objects call what the tuner has linked.
  target_link_options(${tuner} PRIVATE "$<HOST_LINK:LINKER:--export-dynamic>")
  if(language STREQUAL "CUDA")
    _warptune_cuda_20(${tuner})
    list(SORT architectures COMPARE NATURAL) # only_on() relies on nvcc seeing the newest last
    _warptune_cuda_backend(backend "${architectures}")
    target_link_libraries(${tuner} PRIVATE ${backend})
    set_target_properties(${tuner} PROPERTIES CUDA_ARCHITECTURES "${architectures}" CUDA_RUNTIME_LIBRARY Shared)
  elseif(NOT opencl AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
    message(WARNING "${tuner} would tune code that is not optimised; set CMAKE_BUILD_TYPE to Release.")
  endif()
  if(opencl)
    find_package(OpenCL REQUIRED)
    _warptune_optional_part(opencl OpenCL::OpenCL)
    target_link_libraries(${tuner} PRIVATE warptune_opencl)
  endif()
  _warptune_fingerprint(${tuner} "${source}" ${language} "${folder}")
endfunction()
