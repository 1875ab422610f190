graphferry_layer(ir USES support LINKS fp16::fp16)
set_source_files_properties(tensor.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
