# How to build each dependency from its pinned source. Dependencies.cmake calls those that it needs.
# The small libraries are compiled directly, since their own builds would only add configuration time.
include(FetchContent)

# Clones the source, or takes it from GRAPHFERRY_SOURCES, and sets `source` to its folder.
function(pinned_source name repository revision)
  string(TOUPPER ${name} upper_name)
  if(GRAPHFERRY_SOURCES)
    set(FETCHCONTENT_SOURCE_DIR_${upper_name} "${GRAPHFERRY_SOURCES}/${name}")
  endif()
  # Git can make a shallow clone of a tag, but not of a commit.
  string(FIND ${revision} . dot)
  string(COMPARE NOTEQUAL ${dot} -1 is_tag)
  message(STATUS "Building ${name} ${revision} from source")
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${revision}
    GIT_SHALLOW ${is_tag} GIT_SUBMODULES "" SOURCE_SUBDIR no-build)
  FetchContent_MakeAvailable(${name})
  set(source "${${name}_SOURCE_DIR}" PARENT_SCOPE)
  # Packages carry the terms of what is linked into them.
  file(GLOB terms "${${name}_SOURCE_DIR}/LICENSE" "${${name}_SOURCE_DIR}/LICENSE[-.]*" "${${name}_SOURCE_DIR}/COPYING")
  file(COPY ${terms} DESTINATION "${PROJECT_BINARY_DIR}/licenses/${name}")
endfunction()

function(add_header_library target folder)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE "${folder}")
endfunction()

# usage: add_source_library(TARGET INCLUDE_FOLDER GLOB...)
function(add_source_library target folder)
  file(GLOB sources ${ARGN})
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target} SYSTEM PUBLIC "${folder}")
  target_compile_options(${target} PRIVATE -w)
endfunction()

# Adds a library's own build. Variables of the calling function override its options.
macro(add_own_build name)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(CMAKE_WARN_DEPRECATED OFF)
  set(BUILD_SHARED_LIBS OFF)
  string(APPEND CMAKE_C_FLAGS " -w")
  string(APPEND CMAKE_CXX_FLAGS " -w")
  add_subdirectory("${source}" "${PROJECT_BINARY_DIR}/dependencies/${name}" EXCLUDE_FROM_ALL SYSTEM)
endmacro()

# Sets `variable` to a code generator of this machine, for a build whose own programs can't run here.
function(find_host_generator variable program release)
  find_program(HOST_${variable} ${program} REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  execute_process(COMMAND "${HOST_${variable}}" --version OUTPUT_VARIABLE version)
  if(NOT version MATCHES " ${release}")
    message(FATAL_ERROR "A cross build needs ${program} ${release}, but this is ${version}")
  endif()
  set(${variable} "${HOST_${variable}}" CACHE INTERNAL "")
endfunction()

# Compiles .proto files, which are named relative to `root`, and sets `generated` to the C++ sources.
function(generate_protobuf root output_folder)
  list(TRANSFORM ARGN PREPEND "${root}/" OUTPUT_VARIABLE inputs)
  list(TRANSFORM ARGN REPLACE "(.+)proto$" "${output_folder}/\\1pb.cc" OUTPUT_VARIABLE sources)
  list(TRANSFORM sources REPLACE "cc$" h OUTPUT_VARIABLE headers)
  file(MAKE_DIRECTORY "${output_folder}")
  add_custom_command(OUTPUT ${sources} ${headers}
    COMMAND "${PROTOC}" "--cpp_out=${output_folder}" "--proto_path=${root}" ${inputs}
    DEPENDS "${PROTOC}" ${inputs}
    VERBATIM)
  set(generated ${sources} ${headers} PARENT_SCOPE)
endfunction()

function(build_cli11)
  pinned_source(cli11 CLIUtils/CLI11 v2.1.2)
  add_header_library(CLI11::CLI11 "${source}/include")
endfunction()

function(build_farmhash)
  pinned_source(farmhash google/farmhash 0d859a811870d10f53a594927d0d0b97573ad06d)
  add_source_library(farmhash "${source}/src" "${source}/src/farmhash.cc")
  add_library(farmhash::farmhash ALIAS farmhash)
endfunction()

function(build_fast_float)
  pinned_source(fast-float fastfloat/fast_float v3.9.0)
  add_header_library(FastFloat::fast_float "${source}/include")
endfunction()

function(build_flatbuffers)
  pinned_source(flatbuffers google/flatbuffers v2.0.8)
  add_header_library(flatbuffers::headers "${source}/include")
  if(CMAKE_CROSSCOMPILING)
    find_host_generator(FLATC flatc 2.0.8)
    return()
  endif()
  foreach(option BUILD_FLATHASH BUILD_FLATLIB BUILD_TESTS INSTALL LIBCXX_WITH_CLANG)
    set(FLATBUFFERS_${option} OFF CACHE INTERNAL "")
  endforeach()
  set(CMAKE_CXX_FLAGS_RELEASE -O0) # It compiles two small files, so only its build time matters.
  add_own_build(flatbuffers)
  set(FLATC flatc CACHE INTERNAL "")
endfunction()

function(build_fmt)
  pinned_source(fmtlib fmtlib/fmt 9.1.0)
  add_source_library(fmt "${source}/include" "${source}/src/format.cc")
  add_library(fmt::fmt ALIAS fmt)
endfunction()

function(build_fp16)
  pinned_source(fp16 Maratyszcza/FP16 4dfe081cf6bcd15db339cf2680b9281b8451eeb3)
  add_header_library(fp16::fp16 "${source}/include")
endfunction()

function(build_gemmlowp)
  pinned_source(gemmlowp google/gemmlowp e844ffd17118c1e17d94e1ba4354c075a4577b88)
  # Distributions install the headers under the library's name.
  set(folder "${PROJECT_BINARY_DIR}/dependencies/gemmlowp")
  file(COPY "${source}/fixedpoint" "${source}/internal" DESTINATION "${folder}/gemmlowp")
  add_header_library(gemmlowp::gemmlowp "${folder}")
endfunction()

function(build_googletest)
  pinned_source(googletest google/googletest release-1.12.1)
  add_own_build(googletest)
endfunction()

function(build_json)
  pinned_source(nlohmann-json3 nlohmann/json v3.11.2)
  add_header_library(nlohmann_json::nlohmann_json "${source}/include")
endfunction()

function(build_libarchive)
  pinned_source(libarchive libarchive/libarchive v3.8.9)
  set(parts acl check_magic cryptor entry entry_sparse entry_xattr hmac options ppmd8 random rb read
    read_add_passphrase read_open_memory read_set_options read_support_filter_gzip read_support_format_tar
    read_support_format_zip string string_sprintf time util virtual windows write write_set_format_zip write_set_passphrase)
  list(TRANSFORM parts REPLACE ".+" "${source}/libarchive/archive_\\0.c")
  # This function words an error about devices and sockets, which we never write. Its file refers to every format.
  set(stand_in "${PROJECT_BINARY_DIR}/dependencies/libarchive.c")
  file(CONFIGURE OUTPUT "${stand_in}"
    CONTENT "void __archive_write_entry_filetype_unsupported(void* archive, void* entry, const char* format) {}\n")
  add_source_library(archive "${source}/libarchive" ${parts} "${stand_in}")
  target_compile_definitions(archive PUBLIC LIBARCHIVE_STATIC
    PRIVATE PLATFORM_CONFIG_H="${PROJECT_SOURCE_DIR}/cmake/libarchive_config.h")
  target_link_libraries(archive PRIVATE ZLIB::ZLIB)
  add_library(LibArchive::LibArchive ALIAS archive)
endfunction()

function(build_mimalloc)
  pinned_source(mimalloc microsoft/mimalloc v2.0.9)
  add_source_library(mimalloc "${source}/include" "${source}/src/static.c")
  add_library(mimalloc::mimalloc ALIAS mimalloc)
endfunction()

# ONNX's own build would need Python.
function(build_onnx)
  pinned_source(onnx onnx/onnx v1.12.0)
  set(folder "${PROJECT_BINARY_DIR}/dependencies/onnx")
  # The schemas ask for protobuf's lite runtime, which has no reflection. ONNX's build drops that too.
  set(schemas onnx/onnx-data.proto onnx/onnx-ml.proto onnx/onnx-operators-ml.proto)
  foreach(schema IN LISTS schemas)
    file(READ "${source}/${schema}" text)
    string(REPLACE "option optimize_for = LITE_RUNTIME;" "" text "${text}")
    file(CONFIGURE OUTPUT "${folder}/${schema}" CONTENT "${text}" @ONLY)
  endforeach()
  generate_protobuf("${folder}" "${folder}" ${schemas})
  add_source_library(onnx_proto "${source}" "${source}/onnx/onnx_pb.h")
  target_sources(onnx_proto PRIVATE ${generated})
  target_include_directories(onnx_proto SYSTEM PUBLIC "${folder}")
  target_compile_definitions(onnx_proto PUBLIC ONNX_ML=1 ONNX_NAMESPACE=onnx)
  target_link_libraries(onnx_proto PUBLIC protobuf::libprotobuf)

  set(folders common defs defs/* shape_inference)
  list(TRANSFORM folders REPLACE ".+" "${source}/onnx/\\0/*.cc" OUTPUT_VARIABLE globs)
  add_source_library(onnx "${source}" "${source}/onnx/checker.cc" ${globs})
  target_link_libraries(onnx PUBLIC onnx_proto)
  # It lacks some includes.
  target_precompile_headers(onnx PRIVATE <sys/stat.h> <cstdint> <onnx/defs/schema.h>)
endfunction()

function(build_protobuf)
  pinned_source(protobuf protocolbuffers/protobuf v3.21.12)
  set(protobuf_BUILD_PROTOC_BINARIES ON)
  if(CMAKE_CROSSCOMPILING)
    set(protobuf_BUILD_PROTOC_BINARIES OFF)
  endif()
  set(protobuf_BUILD_TESTS OFF)
  set(protobuf_INSTALL OFF)
  set(protobuf_WITH_ZLIB OFF)
  add_own_build(protobuf)
  if(CMAKE_CROSSCOMPILING)
    find_host_generator(PROTOC protoc 3.21)
  else()
    target_compile_options(libprotoc PRIVATE -O0) # As for flatc.
    set(PROTOC protoc CACHE INTERNAL "")
  endif()
endfunction()

function(build_utfcpp)
  pinned_source(utfcpp nemtrif/utfcpp v3.2.3)
  add_header_library(utfcpp::utfcpp "${source}/source")
endfunction()

function(build_yaml_cpp)
  pinned_source(yaml-cpp jbeder/yaml-cpp yaml-cpp-0.7.0)
  add_source_library(yaml-cpp "${source}/include" "${source}/src/*.cpp")
  target_precompile_headers(yaml-cpp PRIVATE <cstdint> <algorithm> <iostream> <map> <memory> <sstream>)
endfunction()

function(build_zlib)
  pinned_source(zlib madler/zlib v1.3.1)
  add_source_library(zlib "${source}" "${source}/[acditz]*.c")
  add_library(ZLIB::ZLIB ALIAS zlib)
endfunction()
