# The flags that make every platform compute and behave alike.
if(MSVC)
  message(FATAL_ERROR "The kernels need the vector extensions of GCC and Clang. See docs/install.md.")
endif()

# Elsewhere, `char` may be unsigned, and compilers fuse a product and a sum into one rounding. That
# would change sizes and counts that must be computed exactly as the frameworks compute them.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  add_compile_options(-ffp-contract=off -fsigned-char)
endif()

if(WIN32)
  enable_language(RC)
  add_link_options(-static LINKER:--stack,8388608) # The limits on nesting assume a stack of 8 MB.
endif()

if(EMSCRIPTEN)
  set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
endif()

# Makes an executable of the project.
function(graphferry_program name)
  add_executable(${name} ${ARGN})
  if(WIN32)
    target_sources(${name} PRIVATE "${PROJECT_SOURCE_DIR}/support/os/windows/program.rc")
  endif()
endfunction()
