graphferry_layer(check USES support ir evaluator LINKS nlohmann_json::nlohmann_json)
target_link_libraries(graphferry_check PUBLIC graphferry_headers)
