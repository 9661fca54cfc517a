cmake_minimum_required(VERSION 3.25)
if(SKBUILD AND NOT CMAKE_TOOLCHAIN_FILE)
  set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_LIST_DIR}/cmake/toolchain.cmake)
endif()
project(imf VERSION 0.3.0 LANGUAGES CXX)

option(IMF_TESTS "Build the C++ tests" OFF)
option(IMF_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(IMF_PYTHON "Build the Python module" OFF)
set(IMF_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel" FORCE)
endif()
option(CMAKE_UNITY_BUILD "Compile each room as one unit, which instantiates its templates once" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Contracting a * b + c into one instruction would make quantized weights depend on the compiler.
# On Arm Linux, char would be unsigned.
add_compile_options(-Wall -Wextra -ffp-contract=off -fsigned-char -fno-math-errno -fno-trapping-math)
if(IMF_FUZZ)
  set(IMF_SANITIZE fuzzer-no-link,address,undefined)
endif()
if(IMF_SANITIZE)
  add_compile_options(-fsanitize=${IMF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${IMF_SANITIZE})
endif()

include(cmake/dependencies.cmake)

include(cmake/rooms.cmake)

list(TRANSFORM rooms REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(imf SHARED ${objects})
add_library(imf::imf ALIAS imf)
target_link_libraries(imf PRIVATE imf_release)
target_compile_features(imf PUBLIC cxx_std_20)
target_include_directories(imf PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                      $<INSTALL_INTERFACE:include>)
# Until 1.0, a minor release may change the layout of the options structs.
set_target_properties(imf PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(APPLE)
  target_link_options(imf PRIVATE -Wl,-dead_strip_dylibs)
else()
  target_link_options(imf PRIVATE -Wl,--as-needed)
endif()
# Without F16C, half precision takes functions that only a recent libgcc_s has. This copies them in.
if(IMF_ENV AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_link_libraries(imf PRIVATE -l:libgcc.a)
endif()

# The front ends share these. They are no part of the library, and see only its public headers.
add_room(present LINKS imf nlohmann_json::nlohmann_json)
add_room(server USES present LINKS imf nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(imf_server SYSTEM PRIVATE ${HTTPLIB_HEADERS})
target_include_directories(imf_server PRIVATE ${PROJECT_BINARY_DIR}/embedded)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/server/page.html)
file(READ src/server/page.html page)
file(CONFIGURE OUTPUT embedded/page.html.inc CONTENT [[R"page(@page@)page"]] @ONLY)
set_source_files_properties(src/server/http.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(imf_cli ${cli_sources})
target_link_libraries(imf_cli PRIVATE imf imf_server CLI11::CLI11 FastFloat::fast_float fmt::fmt
                                      indicators::indicators nlohmann_json::nlohmann_json)
set_target_properties(imf_cli PROPERTIES OUTPUT_NAME imf)

# These only hand work to others, so optimizing them further would buy nothing but build time. With
# a packager's own compiler, the flags are the packager's.
if(IMF_ENV AND NOT IMF_SANITIZE)
  foreach(glue catalog cli export format graph os package present release server)
    target_compile_options(imf_${glue} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endif()

if(IMF_TESTS)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
if(IMF_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)
