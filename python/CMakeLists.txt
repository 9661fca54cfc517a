find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_DOMAIN imf NB_SUPPRESS_WARNINGS core.cpp)
target_link_libraries(_core PRIVATE imf)
install(TARGETS _core LIBRARY DESTINATION . COMPONENT runtime)
file(GLOB_RECURSE licence ${nanobind_ROOT}/../../nanobind-*.dist-info/LICENSE*)
install(FILES ${licence} DESTINATION share/licenses/imf/nanobind COMPONENT runtime)
