graphferry_layer(frontends/onnx
  SOURCES
    decode.cpp
    functions.cpp
    lower/arithmetic.cpp
    lower/control.cpp
    lower/image.cpp
    lower/layout.cpp
    lower/reduction.cpp
    lower/windows.cpp
    onnx.cpp
    tensors.cpp
  USES ir mappings
  LINKS onnx_proto protobuf::libprotobuf)
