graphferry_layer(backends/paddle
  SOURCES
    emit/control.cpp
    emit/emitter.cpp
    emit/layers.cpp
    emit/tensors.cpp
    emptiness.cpp
    flow.cpp
    json_graph.cpp
    legalize.cpp
    names.cpp
    program_builder.cpp
    protobuf_graph.cpp
    rewrite/arithmetic.cpp
    rewrite/empty_shapes.cpp
    rewrite/empty_tensors.cpp
    rewrite/images.cpp
    rewrite/indexing.cpp
    rewrite/layers.cpp
    rewrite/layout.cpp
    rewrite/padding.cpp
    rewrite/sequences.cpp
    table.cpp
    write.cpp
  USES ir mappings mappings_paddle
  LINKS nlohmann_json::nlohmann_json)
