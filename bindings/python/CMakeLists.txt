# A system's Python often comes without its headers. conda-forge's, for the same version, will do.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
if(IMF_ENV AND Python_INCLUDE_DIR AND NOT EXISTS "${Python_INCLUDE_DIR}/Python.h")
  set(minor ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  execute_process(COMMAND make -C ${PROJECT_SOURCE_DIR} .envs/python-${minor}/.ready
                          HOST_PYTHON=${Python_EXECUTABLE} COMMAND_ERROR_IS_FATAL ANY)
  set(Python_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/.envs/python-${minor}/include/python${minor}
      CACHE PATH "" FORCE)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_DOMAIN imf NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE imf imf_server nlohmann_json::nlohmann_json)
install(TARGETS _core LIBRARY DESTINATION . COMPONENT runtime)
file(GLOB_RECURSE licence ${nanobind_ROOT}/../../nanobind-*.dist-info/LICENSE*)
install(FILES ${licence} DESTINATION share/licenses/imf/nanobind COMPONENT runtime)
