file(GLOB_RECURSE tables RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.yaml)
list(JOIN tables "|" table_list)
add_custom_command(OUTPUT embedded.cpp
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=embedded.cpp "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}"
          "-DFILES=${table_list}" -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  DEPENDS ${tables} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  VERBATIM)

graphferry_layer(mappings USES support ir LINKS yaml-cpp)
target_sources(graphferry_mappings PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
