add_library(graphferry_text OBJECT cli/console.cpp cli/text.cpp)
target_include_directories(graphferry_text PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(graphferry_text PUBLIC graphferry_public CLI11::CLI11 fmt::fmt)

graphferry_program(graphferry cli/argparse.cpp cli/drop_in.cpp cli/json.cpp cli/main.cpp cli/paddle2onnx.cpp
  cli/progress_line.cpp cli/reference.cpp cli/x2paddle.cpp)
target_link_libraries(graphferry PRIVATE graphferry_text nlohmann_json::nlohmann_json)

# The target always exists, so that the linter knows the file's flags.
add_library(graphferry_allocator OBJECT EXCLUDE_FROM_ALL cli/allocator.cpp)
if(GRAPHFERRY_MIMALLOC)
  target_link_libraries(graphferry_allocator PUBLIC mimalloc::mimalloc)
  target_link_libraries(graphferry PRIVATE graphferry_allocator)
endif()

graphferry_program(graphferry-round-trip round_trip/main.cpp)
target_link_libraries(graphferry-round-trip PRIVATE graphferry_text)

# The program prints its own manual page and completions, so these need a build that runs here.
if(UNIX AND NOT CMAKE_CROSSCOMPILING)
  function(graphferry_install_output command folder name)
    set(file "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    install(CODE "execute_process(COMMAND \"$<TARGET_FILE:graphferry>\" ${command}
      OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
    install(FILES "${file}" DESTINATION "share/${folder}")
  endfunction()
  graphferry_install_output(man man/man1 graphferry.1)
  graphferry_install_output("completion bash" bash-completion/completions graphferry)
  graphferry_install_output("completion fish" fish/vendor_completions.d graphferry.fish)
endif()
