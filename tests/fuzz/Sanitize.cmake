# The presets `sanitize` and `fuzz` include this after project(). It instruments every target, and
# needs Clang.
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
