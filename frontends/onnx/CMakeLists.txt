graphferry_layer(frontends/onnx
  SOURCES
    decode.cpp
    lowerings.cpp
    onnx.cpp
  USES ir mappings
  LINKS onnx_proto protobuf::libprotobuf)
