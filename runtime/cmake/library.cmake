# libimf_runtime, which exports the C interface alone, and all that is installed with it.
include(CMakePackageConfigHelpers)

file(STRINGS include/imf.h abi REGEX "^#define IMF_ABI_VERSION")
string(REGEX MATCH "[0-9]+" abi "${abi}")

add_library(imf_runtime SHARED $<TARGET_OBJECTS:imf_c>)
add_library(imf::runtime ALIAS imf_runtime)
target_link_libraries(imf_runtime PRIVATE imf_api)
target_include_directories(imf_runtime PUBLIC $<BUILD_INTERFACE:${public_headers}>
                                              $<INSTALL_INTERFACE:include>)
set_target_properties(imf_runtime PROPERTIES EXPORT_NAME runtime SOVERSION ${abi} LINKER_LANGUAGE CXX)
if(APPLE)
  target_link_options(imf_runtime PRIVATE "LINKER:-dead_strip,-exported_symbol,_imf_*")
else()
  # The library stays loaded, since its threads and its fork handlers may outlive a dlclose.
  target_link_options(imf_runtime PRIVATE "LINKER:--gc-sections,--as-needed,-z,nodelete"
                      "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
  if(NOT IMF_SANITIZE)
    target_link_options(imf_runtime PRIVATE LINKER:--no-undefined)
  endif()
endif()
# Our compiler is newer than many systems' libstdc++ and libgcc_s, so both are linked statically.
if(IMF_ENV AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_link_options(imf_runtime PRIVATE -static-libstdc++ -static-libgcc $<$<CONFIG:Release>:-s>)
  # That compiler also adds an rpath to its own libraries, none of which is needed.
  set_target_properties(imf_runtime PROPERTIES SKIP_BUILD_RPATH ON)
  add_custom_command(TARGET imf_runtime POST_BUILD
                     COMMAND ${IMF_ENV}/bin/patchelf --remove-rpath $<TARGET_FILE:imf_runtime>)
endif()

configure_file(cmake/imf-runtime.pc.in imf-runtime.pc @ONLY)
write_basic_package_version_file(imf_runtimeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS imf_runtime EXPORT imf_runtime LIBRARY DESTINATION lib COMPONENT c)
install(FILES include/imf.h DESTINATION include COMPONENT c)
install(FILES ${PROJECT_BINARY_DIR}/imf-runtime.pc DESTINATION lib/pkgconfig COMPONENT c)
install(EXPORT imf_runtime NAMESPACE imf:: FILE imf_runtimeConfig.cmake
        DESTINATION lib/cmake/imf_runtime COMPONENT c)
install(FILES ${PROJECT_BINARY_DIR}/imf_runtimeConfigVersion.cmake DESTINATION lib/cmake/imf_runtime
        COMPONENT c)
install(FILES ../LICENSE DESTINATION share/licenses/imf COMPONENT runtime OPTIONAL)
