find_library(FARMHASH_LIBRARY farmhash REQUIRED)

graphferry_layer(evaluator
  SOURCES
    gemm.cpp
    interpreter.cpp
    kernel.cpp
    kernels/binary.cpp
    kernels/indexing.cpp
    kernels/integer.cpp
    kernels/layout.cpp
    kernels/linear.cpp
    kernels/normalization.cpp
    kernels/recurrent.cpp
    kernels/reduction.cpp
    kernels/resampling.cpp
    kernels/suppression.cpp
    kernels/unary.cpp
    kernels/window.cpp
    walk.cpp
  USES ir
  LINKS ${DNNL_LIBRARY} ${FARMHASH_LIBRARY} OpenMP::OpenMP_CXX)
# Kernels move elements as unsigned integers of their size, whatever their type.
target_compile_options(graphferry_evaluator PRIVATE -fno-strict-aliasing -fno-math-errno
  -fno-trapping-math $<$<CONFIG:Release>:-O3>)
