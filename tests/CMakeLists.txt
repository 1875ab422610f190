file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/fuzz/")
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux) # It steps through the program's system calls with ptrace.
  list(FILTER sources EXCLUDE REGEX "/cli/interruption_test.cpp")
endif()
graphferry_program(graphferry_tests ${sources})
target_include_directories(graphferry_tests PRIVATE "${PROJECT_SOURCE_DIR}")
# Only one file gets this absolute path, so that another clone finds the rest in the compiler's cache.
set_property(SOURCE support/support.cpp PROPERTY
  COMPILE_DEFINITIONS GRAPHFERRY_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(graphferry_tests PRIVATE -O0)
target_link_libraries(graphferry_tests PRIVATE graphferry_api GTest::gmock_main nlohmann_json::nlohmann_json
  onnx onnx_proto protobuf::libprotobuf)
# Some tests run the programs. Only the link waits for those, so the tests compile without them.
set_property(TARGET graphferry_tests PROPERTY
  LINK_DEPENDS "$<TARGET_FILE:graphferry>" "$<TARGET_FILE:graphferry-round-trip>")
target_precompile_headers(graphferry_tests PRIVATE ${GRAPHFERRY_STANDARD_HEADERS} <gmock/gmock.h> <random>)

# Few processes for the thousands of cases, since each process reads all the recordings.
foreach(shard 0 1)
  set(tests "${CMAKE_COMMAND}" -E env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=${shard}
    "$<TARGET_FILE:graphferry_tests>" --gtest_brief=1)
  add_test(NAME recorded_cases_${shard} COMMAND ${tests} --gtest_filter=*/RecordedCase.*)
  add_test(NAME units_${shard} COMMAND ${tests} --gtest_filter=-*/RecordedCase.*)
  set(log "${CMAKE_CURRENT_BINARY_DIR}/refusals_${shard}.tsv")
  list(APPEND refusal_logs "${log}")
  set_tests_properties(recorded_cases_${shard} PROPERTIES
    ENVIRONMENT "GRAPHFERRY_REFUSALS=${log}" FIXTURES_SETUP refusal_logs)
endforeach()
add_test(NAME recorded_cases_refusals
  COMMAND "${PROJECT_SOURCE_DIR}/tools/list-refusals" --check ${refusal_logs})
set_tests_properties(recorded_cases_refusals PROPERTIES FIXTURES_REQUIRED refusal_logs)

# The preset `thread` builds only the tests of the thread pool and of the kernels that use it.
if(GRAPHFERRY_THREAD_TESTS)
  add_executable(graphferry_thread_tests evaluator/processor_test.cpp evaluator/tuned_test.cpp
    support/random.cpp)
  target_link_libraries(graphferry_thread_tests PRIVATE graphferry_evaluator graphferry_headers
    GTest::gmock_main)
  # ThreadSanitizer can't start where the kernel randomizes addresses widely, so setarch turns that off.
  add_test(NAME threads
    COMMAND setarch "${CMAKE_SYSTEM_PROCESSOR}" -R "$<TARGET_FILE:graphferry_thread_tests>" --gtest_brief=1)
endif()

# Only the preset `fuzz` makes the fuzzer. The others list its sources for the linter.
add_library(graphferry_fuzz_targets OBJECT fuzz/mutate.cpp fuzz/targets.cpp)
target_include_directories(graphferry_fuzz_targets PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(graphferry_fuzz_targets PUBLIC graphferry_api protobuf::libprotobuf)
if(GRAPHFERRY_FUZZ)
  add_executable(graphferry-fuzz)
  target_link_libraries(graphferry-fuzz PRIVATE graphferry_fuzz_targets)
  target_link_options(graphferry-fuzz PRIVATE -fsanitize=fuzzer)
else()
  set_target_properties(graphferry_fuzz_targets PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# tests/packages builds the example against the installed library. This lists it for the linter.
add_library(graphferry_example OBJECT EXCLUDE_FROM_ALL ../examples/library/classify.cpp)
target_link_libraries(graphferry_example PRIVATE graphferry::graphferry)
