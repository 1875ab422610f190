# A layer is a folder and the static library built from it.
#
#   graphferry_layer(ir SOURCES ... USES other_layer ... LINKS third_party ...)
#
# Code includes headers by their path from the root ("ir/graph.h"), but the root is on nobody's
# include path. Each layer publishes a folder that holds only a link to itself, so including a layer
# that is not in USES fails to compile.
function(graphferry_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;LINKS")
  string(REPLACE "/" "_" name "${folder}")
  set(view "${PROJECT_BINARY_DIR}/layers/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${view}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${view}/${folder}" SYMBOLIC)

  add_library(graphferry_${name} STATIC ${layer_SOURCES})
  list(TRANSFORM layer_USES PREPEND graphferry_)
  target_include_directories(graphferry_${name} PUBLIC "${view}")
  target_link_libraries(graphferry_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LINKS})
endfunction()
