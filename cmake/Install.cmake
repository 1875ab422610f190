# What `cmake --install` and the .deb hold: the programs, the shared library with its headers and its
# find_package files, and the manual.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_custom_target(installables DEPENDS graphferry graphferry-round-trip graphferry_library)
install(TARGETS graphferry graphferry-round-trip)
install(TARGETS graphferry_library EXPORT graphferry INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY api/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES CHANGELOG.md README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/graphferry")
install(EXPORT graphferry NAMESPACE graphferry:: FILE graphferry-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(graphferry-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/graphferry-config-version.cmake" DESTINATION "${package_folder}")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "model converter for Paddle, CNTK, NNAPI, TFLite and ONNX")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Converts models to ONNX or Paddle, and checks each result against its source.
This package has the programs, the C++ library and its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "graphferry maintainers")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
