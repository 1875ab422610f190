# The presets `sanitize` and `fuzz` include this after project(). It instruments every target, and
# needs Clang.
set(GRAPHFERRY_SANITIZE ON)
add_compile_options(-fsanitize=address,undefined
  "-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uninstrumented.txt")
if(GRAPHFERRY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
    "-fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unguiding.txt")
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# libstdc++ 12's stable_sort calls a function that it has deprecated itself.
add_compile_options(-Wno-deprecated-declarations)
add_link_options(-fsanitize=address,undefined -fuse-ld=lld)

# Unoptimized, most of the time goes to parsing the same headers again.
function(graphferry_precompile_headers folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(LENGTH sources count)
    if(count GREATER 4)
      target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <fmt/core.h>
        <functional> <map> <memory> <optional> <set> <span> <unordered_map> <variant> <vector>)
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    graphferry_precompile_headers("${inner}")
  endforeach()
endfunction()
cmake_language(DEFER CALL graphferry_precompile_headers "${PROJECT_SOURCE_DIR}")
