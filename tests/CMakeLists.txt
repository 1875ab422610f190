find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/fuzz/")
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

# Only the sanitized builds make the fuzzer. The others list its sources for the linter.
add_library(graphferry_fuzz_targets OBJECT fuzz/mutate.cpp fuzz/targets.cpp)
target_include_directories(graphferry_fuzz_targets PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(graphferry_fuzz_targets PUBLIC graphferry_api protobuf::libprotobuf)
if(GRAPHFERRY_SANITIZE)
  add_executable(graphferry-fuzz)
  target_link_libraries(graphferry-fuzz PRIVATE graphferry_fuzz_targets)
  target_link_options(graphferry-fuzz PRIVATE -fsanitize=fuzzer)
  target_precompile_headers(graphferry_tests PRIVATE support/support.h)
else()
  set_target_properties(graphferry_fuzz_targets PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
