# Most of a build's time would go to parsing the same standard headers again. They are precompiled
# once, and every layer reuses the result. No project header is among them, so that editing one
# rebuilds only the files that include it.
set(GRAPHFERRY_STANDARD_HEADERS <algorithm> <cmath> <filesystem> <fmt/core.h> <functional> <map>
  <memory> <numeric> <optional> <set> <span> <unordered_map> <unordered_set> <variant> <vector>)

# ccache stores code that uses a precompiled header only with these settings.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-fpch-preprocess)
else()
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cpp" CONTENT "")
add_library(graphferry_standard_headers OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
target_link_libraries(graphferry_standard_headers PRIVATE fmt::fmt)
target_precompile_headers(graphferry_standard_headers PRIVATE ${GRAPHFERRY_STANDARD_HEADERS})
