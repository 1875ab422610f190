generate_protobuf("${CMAKE_CURRENT_SOURCE_DIR}/paddle" "${CMAKE_CURRENT_BINARY_DIR}" program.proto)

graphferry_layer(formats USES support ir)
target_sources(graphferry_formats PRIVATE ${generated})
target_include_directories(graphferry_formats SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(graphferry_formats PUBLIC protobuf::libprotobuf)
