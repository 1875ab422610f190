graphferry_layer(backends/onnx
  SOURCES
    encode.cpp
    legalize.cpp
    workarounds.cpp
    write.cpp
  USES ir mappings
  LINKS onnx onnx_proto protobuf::libprotobuf)
