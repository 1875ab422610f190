find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(graphferry_tests ${sources})
target_include_directories(graphferry_tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(graphferry_tests PRIVATE
  GRAPHFERRY_ROOT="${PROJECT_SOURCE_DIR}" GRAPHFERRY_PROGRAM="$<TARGET_FILE:graphferry>")
target_compile_options(graphferry_tests PRIVATE -O0)
target_link_libraries(graphferry_tests PRIVATE graphferry_api GTest::gmock_main nlohmann_json::nlohmann_json
  onnx_proto protobuf::libprotobuf)
add_dependencies(graphferry_tests graphferry graphferry-round-trip)

# One process for the thousands of recorded cases, since each process reads all the recordings.
add_test(NAME recorded_cases COMMAND graphferry_tests --gtest_brief=1 --gtest_filter=*/RecordedCase.*)
add_test(NAME units COMMAND graphferry_tests --gtest_brief=1 --gtest_filter=-*/RecordedCase.*)
