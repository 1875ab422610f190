graphferry_layer(frontends/common USES support ir mappings)
# What NNAPI and TFLite share.
graphferry_layer(frontends/android USES support ir mappings frontends/common)
graphferry_layer(frontends/cntk USES support ir mappings frontends/common LINKS protobuf::libprotobuf)
graphferry_layer(frontends/nnapi/python USES support)
graphferry_layer(frontends/nnapi
  USES support ir mappings frontends/common frontends/android frontends/nnapi/python
  LINKS gemmlowp::gemmlowp EXCLUDE python/)
graphferry_layer(frontends/onnx USES support ir mappings frontends/common
  LINKS onnx onnx_proto protobuf::libprotobuf)
graphferry_layer(frontends/paddle USES support ir mappings formats frontends/common
  LINKS nlohmann_json::nlohmann_json yaml-cpp)
# Users' mapping files, whose steps are ONNX operators.
graphferry_layer(frontends/user USES support ir mappings frontends/common frontends/onnx frontends/paddle
  frontends/tflite)

set(tflite_generated "${CMAKE_CURRENT_BINARY_DIR}/tflite")
graphferry_layer(frontends/tflite USES support ir mappings frontends/common frontends/android)
foreach(schema metadata schema)
  add_custom_command(OUTPUT "${tflite_generated}/${schema}_generated.h"
    COMMAND "${FLATC}" --cpp --scoped-enums --reflect-names --no-warnings -o "${tflite_generated}"
            "${CMAKE_CURRENT_SOURCE_DIR}/tflite/file/${schema}.fbs"
    DEPENDS "${FLATC}" tflite/file/${schema}.fbs
    VERBATIM)
  target_sources(graphferry_frontends_tflite PRIVATE "${tflite_generated}/${schema}_generated.h")
endforeach()
target_include_directories(graphferry_frontends_tflite SYSTEM PUBLIC "${tflite_generated}")
target_compile_definitions(graphferry_frontends_tflite PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
target_link_libraries(graphferry_frontends_tflite PUBLIC flatbuffers::headers)

# Its loops unpack every weight of a large model.
set_source_files_properties(common/narrow_types.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
