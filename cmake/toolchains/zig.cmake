# Cross-compiles with Zig's Clang, which carries the C and C++ libraries of each platform.
# ZIG_FOLDER has the `cc`, `c++`, `ar`, `ranlib` and `rc` scripts that tools/release/zig-compilers writes.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_FOLDER)

set(CMAKE_C_COMPILER "${ZIG_FOLDER}/cc")
set(CMAKE_CXX_COMPILER "${ZIG_FOLDER}/c++")
set(CMAKE_RC_COMPILER "${ZIG_FOLDER}/rc")
set(CMAKE_RC_COMPILE_OBJECT "<CMAKE_RC_COMPILER> /fo <OBJECT> -- <SOURCE>")
set(CMAKE_AR "${ZIG_FOLDER}/ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "${ZIG_FOLDER}/ranlib" CACHE FILEPATH "")
set(CMAKE_FIND_ROOT_PATH "${ZIG_FOLDER}")
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
