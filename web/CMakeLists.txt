# The converter of the web page, which tools/release/build-web builds with Emscripten. Other builds
# list it for the linter.
add_executable(graphferry-web EXCLUDE_FROM_ALL main.cpp memory.cpp ../tools/cli/json.cpp)
target_include_directories(graphferry-web PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(graphferry-web PRIVATE graphferry_public fmt::fmt nlohmann_json::nlohmann_json)

if(EMSCRIPTEN)
  target_link_options(graphferry-web PRIVATE
    # worker.js makes the module, fills its file system, and calls main.
    -sMODULARIZE -sEXPORT_NAME=createProgram -sENVIRONMENT=worker -sINVOKE_RUN=0
    -sEXPORTED_RUNTIME_METHODS=FS,callMain -sINCOMING_MODULE_JS_API=instantiateWasm,print,printErr
    # The page's Content-Security-Policy forbids eval.
    -sDYNAMIC_EXECUTION=0
    # When memory runs out, `new` throws, and the model is refused. With MEMORY64=2, Emscripten's
    # JavaScript gets addresses above 2 GiB wrong, so the memory must not be larger.
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2gb -Wl,--wrap=sbrk
    # Binaryen's result is not valid until lower_simd.py has finished it.
    -sBINARYEN_EXTRA_PASSES=--no-validation
    # The stack is as large as on Linux. Without the check, an overflow would overwrite other data.
    -sSTACK_SIZE=8mb -sSTACK_OVERFLOW_CHECK=2)
endif()
