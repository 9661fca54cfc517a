# One relocatable tree serves `make install`, the archive and the wheel.
include(CMakePackageConfigHelpers)

set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
set_target_properties(imf PROPERTIES EXPORT_NAME imf INSTALL_RPATH "${origin}/imf")
set_target_properties(imf_cli PROPERTIES INSTALL_RPATH "${origin}/../lib;${origin}/../lib/imf")
install(TARGETS imf EXPORT imf LIBRARY DESTINATION lib COMPONENT runtime
        NAMELINK_COMPONENT development)
install(TARGETS imf_cli RUNTIME DESTINATION bin COMPONENT runtime)

install(DIRECTORY runtime/include/imf toolchain/include/imf DESTINATION include COMPONENT development)
install(EXPORT imf NAMESPACE imf:: FILE imfConfig.cmake DESTINATION lib/cmake/imf
        COMPONENT development)
write_basic_package_version_file(imfConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/imfConfigVersion.cmake DESTINATION lib/cmake/imf
        COMPONENT development)

set(module "")
if(IMF_PYTHON)
  set(module "$<TARGET_FILE_NAME:_core>")
  set_target_properties(_core PROPERTIES INSTALL_RPATH "${origin}/lib;${origin}/lib/imf")
endif()
if(IMF_ENV)
  install(CODE "set(env [[${IMF_ENV}]])
                set(library [[$<TARGET_FILE:imf>]])
                set(module [[${module}]])
                include([[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]])"
          COMPONENT runtime)
endif()
