add_subdirectory(onnx)
add_subdirectory(paddle)
