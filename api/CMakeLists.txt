# The public headers. The check and the driver give their results in the same types.
add_library(graphferry_headers INTERFACE)
target_include_directories(graphferry_headers INTERFACE include)

graphferry_layer(api USES support ir passes evaluator check driver frontends/common frontends/nnapi)
set_source_files_properties(graphferry.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAPHFERRY_VERSION="${PROJECT_VERSION}")

# What our own programs link to: the public headers, and none of the layers' own. It is static, so
# that each program is one file.
add_library(graphferry_public INTERFACE)
target_link_libraries(graphferry_public INTERFACE graphferry_headers $<LINK_ONLY:graphferry_api>)

# What others link to. It is shared, so that they needn't find what it depends on.
add_library(graphferry_library SHARED $<TARGET_OBJECTS:graphferry_api> $<TARGET_OBJECTS:graphferry_driver>)
add_library(graphferry::graphferry ALIAS graphferry_library)
set_target_properties(graphferry_library PROPERTIES
  EXPORT_NAME graphferry OUTPUT_NAME graphferry
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(graphferry_library INTERFACE cxx_std_20)
target_include_directories(graphferry_library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(graphferry_library PRIVATE graphferry_api)
