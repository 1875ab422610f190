protobuf_generate_cpp(wire_source wire_header paddle/program.proto)

graphferry_layer(formats USES support ir)
target_sources(graphferry_formats PRIVATE ${wire_source})
target_include_directories(graphferry_formats SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(graphferry_formats PUBLIC protobuf::libprotobuf)
