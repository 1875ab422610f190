# A layer is a folder and the static library that is built from all the sources in it.
#
#   graphferry_layer(frontends/onnx USES other/layer... LINKS third_party... [EXCLUDE regex]
#                    [OPTIONS compiler_flag...])
#
# Code includes headers by their path from the root, as in "ir/graph.h". A layer may include its own
# headers and those of the layers in USES. tools/check_layers.py reads these calls and enforces that.
function(graphferry_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "EXCLUDE" "USES;LINKS;OPTIONS")
  string(REPLACE "/" "_" target "graphferry_${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "/${folder}/${layer_EXCLUDE}")
  endif()

  add_library(${target} STATIC ${sources})
  # Without this, a layer's generated files would wait until the layers below it are compiled.
  set_target_properties(${target} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  list(TRANSFORM layer_USES REPLACE "/" "_")
  list(TRANSFORM layer_USES PREPEND graphferry_)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PUBLIC ${layer_USES} PRIVATE ${layer_LINKS})

  # A precompiled header fits only the flags that it was compiled with.
  if(layer_OPTIONS)
    target_compile_options(${target} PRIVATE ${layer_OPTIONS})
    target_precompile_headers(${target} PRIVATE ${GRAPHFERRY_STANDARD_HEADERS})
  else()
    target_precompile_headers(${target} REUSE_FROM graphferry_standard_headers)
  endif()
endfunction()
