graphferry_layer(api
  SOURCES
    built_model.cpp
    check.cpp
    compare.cpp
    conversion.cpp
    foreign.cpp
    graphferry.cpp
    inputs.cpp
    load.cpp
    npz.cpp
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

# What programs link to: the public header, and none of the layers' own.
add_library(graphferry_library INTERFACE)
add_library(graphferry::graphferry ALIAS graphferry_library)
target_include_directories(graphferry_library INTERFACE include)
target_link_libraries(graphferry_library INTERFACE $<LINK_ONLY:graphferry_api>)
