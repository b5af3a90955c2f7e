# Lets a project use parts of warptune that are compiled already, if they were compiled as it would do it itself.

set(WARPTUNE_PREBUILT "" CACHE STRING "A folder of prebuilt parts; empty takes an installed package's own, and OFF takes none")

# Identifies warptune's sources. A change to one of them configures the project again.
function(_warptune_source_hash result)
  file(GLOB_RECURSE files "${WARPTUNE_INCLUDE_DIR}/warptune/*" "${WARPTUNE_DATA_DIR}/src/*")
  set(hashes "")
  foreach(each IN LISTS files)
    file(MD5 "${each}" hash)
    list(APPEND hashes ${hash})
  endforeach()
  list(SORT hashes)
  string(MD5 hash "${hashes}")
  set(${result} ${hash} PARENT_SCOPE)
  if(NOT CMAKE_SCRIPT_MODE_FILE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  endif()
endfunction()

# All that decides whether C++ objects can be linked with those of the current directory.
function(_warptune_cxx_toolchain result)
  get_directory_property(definitions COMPILE_DEFINITIONS)
  get_directory_property(options COMPILE_OPTIONS)
  set(flags "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS} ${definitions} ${options}")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" config)
    string(APPEND flags " ${CMAKE_CXX_FLAGS_${config}}")
  endforeach()
  string(REGEX MATCHALL "_GLIBCXX_(USE_CXX11_ABI=0|DEBUG)|(_LIBCPP_|-stdlib=|-fsanitize=|-fabi-version|-fpack-struct|-fshort-|-m32)[^ ;]*"
         flags "${flags}")
  set(${result} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
                ${WARPTUNE_ENGINE_FLAGS} ${flags} PARENT_SCOPE)
endfunction()

# Reads what the prebuilt folder was built with. If it was built from other sources, it counts as absent.
function(_warptune_find_prebuilt)
  set(folder "${WARPTUNE_PREBUILT}")
  if(folder STREQUAL "" AND EXISTS "${WARPTUNE_INSTALLED_PREBUILT}/built_with.cmake")
    set(folder "${WARPTUNE_INSTALLED_PREBUILT}")
  elseif(NOT folder)
    return()
  elseif(NOT IS_ABSOLUTE "${folder}" OR NOT EXISTS "${folder}/built_with.cmake")
    message(FATAL_ERROR "WARPTUNE_PREBUILT is '${folder}', but needs the full path of the folder prebuilt/ in a build of "
                        "warptune, or of lib/warptune/ in an installation.")
  endif()
  include("${folder}/built_with.cmake")
  _warptune_source_hash(hash)
  if(NOT hash STREQUAL prebuilt_sources OR NOT CMAKE_HOST_SYSTEM_PROCESSOR STREQUAL prebuilt_processor)
    message(STATUS "warptune: ${folder} was built from other sources or for another processor, so it is not used")
    return()
  endif()
  set_property(GLOBAL PROPERTY WARPTUNE_PREBUILT_FOLDER "${folder}")
  set_property(GLOBAL PROPERTY WARPTUNE_PREBUILT_CXX "${prebuilt_cxx}")
  set_property(GLOBAL PROPERTY WARPTUNE_PREBUILT_CUDA "${prebuilt_cuda}")
endfunction()

# Makes the interface `target` link the static library `part`, or else its prebuilt twin.
function(_warptune_settle_part target part)
  get_property(folder GLOBAL PROPERTY WARPTUNE_PREBUILT_FOLDER)
  get_property(cxx GLOBAL PROPERTY WARPTUNE_PREBUILT_CXX)
  get_property(cuda GLOBAL PROPERTY WARPTUNE_PREBUILT_CUDA)
  _warptune_cxx_toolchain(own)
  set(library ${part})
  if(folder AND (NOT cxx STREQUAL own OR (part MATCHES "cuda" AND NOT cuda STREQUAL CMAKE_CUDA_COMPILER_VERSION)))
    message(STATUS "warptune: ${part} is compiled here, since the prebuilt one is for other compilers or flags")
  elseif(folder)
    set(library "${folder}/lib${part}.a")
  endif()
  get_property(others TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES "${library}" ${others})
endfunction()

# Adds the interface `target` for src/parts/NAME.cpp. A project may still change its flags, so whether the prebuilt
# part fits is settled at the end of the directory.
function(_warptune_add_part target name)
  get_property(data GLOBAL PROPERTY WARPTUNE_DATA_DIR)
  set(part warptune_${name}_part)
  add_library(${part} STATIC EXCLUDE_FROM_ALL "${data}/src/parts/${name}.cpp")
  target_link_libraries(${part} PRIVATE warptune_headers warptune_dependencies)
  _warptune_own_flags(${part})
  add_library(${target} INTERFACE)
  target_link_libraries(${target} INTERFACE warptune_headers ${CMAKE_DL_LIBS} pthread)
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _warptune_settle_part ${target} ${part})")
endfunction()

# As a script, it writes STAMP when the parts have been built.
if(CMAKE_SCRIPT_MODE_FILE)
  _warptune_source_hash(hash)
  file(WRITE "${STAMP}" "set(prebuilt_sources ${hash})\nset(prebuilt_processor [[${PROCESSOR}]])\n"
                        "set(prebuilt_cxx [[${CXX}]])\nset(prebuilt_cuda [[${CUDA}]])\n")
endif()
