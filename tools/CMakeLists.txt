add_executable(graphferry cli/json.cpp cli/main.cpp cli/text.cpp)
target_link_libraries(graphferry PRIVATE graphferry::graphferry CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
