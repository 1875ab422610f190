# The calls to the operating system exist once for Windows, and once for all other systems.
if(WIN32)
  set(other_system posix)
else()
  set(other_system windows)
endif()
graphferry_layer(support LINKS FastFloat::fast_float LibArchive::LibArchive utfcpp::utfcpp Threads::Threads
  ZLIB::ZLIB EXCLUDE os/${other_system}/)
target_link_libraries(graphferry_support PUBLIC fmt::fmt)
