graphferry_layer(driver
  USES support ir passes evaluator mappings check backends/common backends/onnx backends/paddle
    frontends/common frontends/cntk frontends/nnapi frontends/onnx frontends/paddle frontends/tflite
    frontends/user
  LINKS nlohmann_json::nlohmann_json)

file(READ run_in_runtime.py runtime_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS run_in_runtime.py)
configure_file(runtime_script.h.in runtime_script.h @ONLY)
target_include_directories(graphferry_driver SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
