protobuf_generate_cpp(wire_source wire_header program.proto)

graphferry_layer(frontends/paddle
  SOURCES
    ${wire_source}
    json_graph.cpp
    lower/activation.cpp
    lower/arithmetic.cpp
    lower/boxes.cpp
    lower/control.cpp
    lower/convolution.cpp
    lower/creation.cpp
    lower/decoding.cpp
    lower/detections.cpp
    lower/image.cpp
    lower/indexing.cpp
    lower/layout.cpp
    lower/linear_algebra.cpp
    lower/lowering.cpp
    lower/normalization.cpp
    lower/proposals.cpp
    lower/quantization.cpp
    lower/recurrent.cpp
    lower/reduction.cpp
    lower/sequence_ops.cpp
    lower/sequences.cpp
    lower/slicing.cpp
    lower/sorting.cpp
    lower/suppression.cpp
    paddle.cpp
    protobuf_graph.cpp
    translator.cpp
    versions.cpp
    weights.cpp
  USES ir mappings
  LINKS nlohmann_json::nlohmann_json protobuf::libprotobuf)
target_include_directories(graphferry_frontends_paddle SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
