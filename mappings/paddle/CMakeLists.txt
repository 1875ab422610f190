protobuf_generate_cpp(wire_source wire_header program.proto)

graphferry_layer(mappings/paddle SOURCES ${wire_source} wire.cpp USES ir)
target_include_directories(graphferry_mappings_paddle SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(graphferry_mappings_paddle PUBLIC protobuf::libprotobuf)
