graphferry_layer(api
  SOURCES
    built_model.cpp
    check.cpp
    compare.cpp
    conversion.cpp
    foreign.cpp
    graphferry.cpp
    guarded.cpp
    inputs.cpp
    load.cpp
    mapping_file.cpp
    mapping_steps.cpp
    model.cpp
    npz.cpp
    output_guard.cpp
    ports.cpp
    prepare.cpp
    progress.cpp
    round_trip.cpp
    round_trip_cases.cpp
    staged_model.cpp
  USES ir evaluator mappings frontends_cntk frontends_nnapi frontends_onnx frontends_paddle
    backends_onnx backends_paddle
  LINKS nlohmann_json::nlohmann_json ${ZIP_LIBRARY})
add_subdirectory(check)
target_include_directories(graphferry_api PUBLIC include)
set_source_files_properties(graphferry.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAPHFERRY_VERSION="${PROJECT_VERSION}")

# What our own programs link to: the public headers, and none of the layers' own. It is static, so
# that each program is one file.
add_library(graphferry_public INTERFACE)
target_include_directories(graphferry_public INTERFACE include)
target_link_libraries(graphferry_public INTERFACE $<LINK_ONLY:graphferry_api>)

# What others link to. It is shared, so that they needn't find what it depends on.
add_library(graphferry_library SHARED $<TARGET_OBJECTS:graphferry_api>)
add_library(graphferry::graphferry ALIAS graphferry_library)
set_target_properties(graphferry_library PROPERTIES
  EXPORT_NAME graphferry OUTPUT_NAME graphferry
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(graphferry_library INTERFACE cxx_std_20)
target_include_directories(graphferry_library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(graphferry_library PRIVATE graphferry_api)
