find_path(UTF8CPP_INCLUDE_DIR utf8/core.h PATH_SUFFIXES utf8cpp REQUIRED)
find_package(ZLIB REQUIRED)

graphferry_layer(support LINKS LibArchive::LibArchive ZLIB::ZLIB)
target_link_libraries(graphferry_support PUBLIC fmt::fmt)
target_include_directories(graphferry_support SYSTEM PRIVATE "${UTF8CPP_INCLUDE_DIR}")
