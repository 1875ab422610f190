graphferry_layer(frontends/common USES support ir mappings)
graphferry_layer(frontends/cntk USES support ir mappings frontends/common LINKS protobuf::libprotobuf)
graphferry_layer(frontends/nnapi/python USES support)
graphferry_layer(frontends/nnapi USES support ir mappings frontends/common frontends/nnapi/python
  EXCLUDE python/)
graphferry_layer(frontends/onnx USES support ir mappings frontends/common
  LINKS onnx_proto protobuf::libprotobuf)
graphferry_layer(frontends/paddle USES support ir mappings formats frontends/common
  LINKS nlohmann_json::nlohmann_json yaml-cpp)
# Users' mapping files, whose steps are ONNX operators.
graphferry_layer(frontends/user USES support ir mappings frontends/common frontends/onnx frontends/paddle)
