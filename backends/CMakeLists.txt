graphferry_layer(backends/common USES support ir passes)
graphferry_layer(backends/onnx USES support ir passes mappings backends/common
  LINKS onnx onnx_proto protobuf::libprotobuf)
graphferry_layer(backends/paddle USES support ir passes mappings formats backends/common
  LINKS nlohmann_json::nlohmann_json)
