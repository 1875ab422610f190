add_library(graphferry_text OBJECT cli/console.cpp cli/text.cpp)
target_include_directories(graphferry_text PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(graphferry_text PUBLIC graphferry_public CLI11::CLI11 fmt::fmt)

add_executable(graphferry cli/json.cpp cli/main.cpp cli/paddle2onnx.cpp cli/progress_line.cpp
  cli/signals.cpp)
target_link_libraries(graphferry PRIVATE graphferry_text nlohmann_json::nlohmann_json)

add_executable(graphferry-round-trip round_trip/main.cpp)
target_link_libraries(graphferry-round-trip PRIVATE graphferry_text)
