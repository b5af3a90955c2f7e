# warptune_add_occupancy_gate: fails the build when a target's kernel loses occupancy or spills. See docs/occupancy.md.

function(warptune_add_occupancy_gate name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALLOW_SPILLS" "TARGET;MIN_OCCUPANCY;BLOCK;DYNAMIC_SHARED" "KERNELS;ARCHITECTURES")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "warptune_add_occupancy_gate(${name}) needs TARGET with an existing target, and then only the keywords "
                        "in docs/occupancy.md. Not understood: '${arg_UNPARSED_ARGUMENTS}${arg_KEYWORDS_MISSING_VALUES}'.")
  endif()
  if(arg_ALLOW_SPILLS AND NOT DEFINED arg_MIN_OCCUPANCY)
    message(FATAL_ERROR "warptune_add_occupancy_gate(${name}) would check nothing: give MIN_OCCUPANCY, or drop ALLOW_SPILLS.")
  endif()
  _warptune_require_tool()
  set(options --quiet)
  foreach(pair "MIN_OCCUPANCY;min-occupancy" "BLOCK;block" "DYNAMIC_SHARED;dynamic-shared" "KERNELS;kernel" "ARCHITECTURES;arch")
    list(GET pair 0 keyword)
    list(GET pair 1 flag)
    foreach(value IN LISTS arg_${keyword})
      list(APPEND options "--${flag}=${value}")
    endforeach()
  endforeach()
  if(NOT arg_ALLOW_SPILLS)
    list(APPEND options --no-spills)
  endif()

  # A linked file has the final registers, which separately compiled objects do not.
  get_target_property(type ${arg_TARGET} TYPE)
  set(files "$<TARGET_FILE:${arg_TARGET}>")
  if(type STREQUAL "OBJECT_LIBRARY")
    set(files "$<TARGET_OBJECTS:${arg_TARGET}>")
  endif()
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${name}.passed")
  add_custom_command(OUTPUT "${stamp}" COMMAND warptune::tool inspect "${files}" ${options}
                     COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}" DEPENDS warptune::tool ${arg_TARGET} "${files}"
                     COMMENT "Checking the kernels of ${arg_TARGET}" COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${stamp}")
endfunction()
