# How all of imf is compiled, whether the runtime is built alone or under the toolchain.
include(${CMAKE_CURRENT_LIST_DIR}/rooms.cmake)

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
# No number is formatted by a locale, whose support would be a fifth of the runtime.
add_compile_definitions(FMT_USE_LOCALE=0)
if(IMF_SANITIZE)
  add_compile_options(-fsanitize=${IMF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${IMF_SANITIZE})
endif()
