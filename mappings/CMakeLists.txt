file(GLOB_RECURSE tables RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.yaml)
list(JOIN tables "|" table_list)
add_custom_command(OUTPUT embedded.cpp
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=embedded.cpp "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}"
          "-DFILES=${table_list}" -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  DEPENDS ${tables} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  VERBATIM)

graphferry_layer(mappings
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp
    cut.cpp
    document.cpp
    export_table.cpp
    import_table.cpp
    op_view.cpp
    suggest.cpp
    translator.cpp
  USES ir
  LINKS yaml-cpp)

add_subdirectory(paddle)
