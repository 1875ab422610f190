add_subdirectory(cntk)
add_subdirectory(nnapi)
add_subdirectory(onnx)
add_subdirectory(paddle)
