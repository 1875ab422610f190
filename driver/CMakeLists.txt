graphferry_layer(driver
  USES support ir passes evaluator mappings check backends/common backends/onnx backends/paddle
    frontends/common frontends/cntk frontends/nnapi frontends/onnx frontends/paddle frontends/user
  LINKS nlohmann_json::nlohmann_json)
