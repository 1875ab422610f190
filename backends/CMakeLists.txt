graphferry_layer(backends/onnx USES support ir passes mappings
  LINKS onnx onnx_proto protobuf::libprotobuf)
graphferry_layer(backends/paddle USES support ir passes mappings formats
  LINKS nlohmann_json::nlohmann_json)
