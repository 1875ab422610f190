graphferry_layer(evaluator
  SOURCES
    gemm.cpp
    interpreter.cpp
    kernel.cpp
    kernels/binary.cpp
    kernels/indexing.cpp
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
  LINKS ${DNNL_LIBRARY} OpenMP::OpenMP_CXX)
# Kernels move elements as unsigned integers of their size, whatever their type.
target_compile_options(graphferry_evaluator PRIVATE -fno-strict-aliasing -fno-math-errno
  -fno-trapping-math $<$<CONFIG:Release>:-O3>)
