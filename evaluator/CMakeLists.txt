# Kernels move elements as unsigned integers of their size, whatever their type, so aliasing is lax.
graphferry_layer(evaluator USES support ir LINKS farmhash::farmhash gemmlowp::gemmlowp Threads::Threads
  EXCLUDE simd/ OPTIONS -fno-strict-aliasing -fno-math-errno -fno-trapping-math $<$<CONFIG:Release>:-O3>)

# The innermost loops, once for each instruction set. processor.cpp picks among them at run time.
function(add_routines name lanes)
  add_library(graphferry_${name}_routines OBJECT simd/routines.cpp)
  target_include_directories(graphferry_${name}_routines PRIVATE
    $<TARGET_PROPERTY:graphferry_evaluator,INCLUDE_DIRECTORIES>)
  target_compile_definitions(graphferry_${name}_routines PRIVATE
    GRAPHFERRY_ROUTINES=${name}_routines GRAPHFERRY_LANES=${lanes})
  target_compile_options(graphferry_${name}_routines PRIVATE ${ARGN} -ffp-contract=fast
    $<IF:$<CONFIG:Release>,-O3,-O1>)
  target_sources(graphferry_evaluator PRIVATE $<TARGET_OBJECTS:graphferry_${name}_routines>)
endfunction()

add_routines(baseline 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  add_routines(avx2 8 -mavx2 -mfma)
  add_routines(avx512 16 -mavx512bw -mfma)
endif()
