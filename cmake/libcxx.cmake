# Compiles with clang and libc++, for this system or with -DIMF_FOR=macos for an Apple laptop, and
# allows no warning. Nothing can be linked, since the libraries at hand are for libstdc++.
get_filename_component(envs "${CMAKE_CURRENT_LIST_DIR}/../.envs" ABSOLUTE)
set(CMAKE_CXX_COMPILER "${envs}/clang/bin/clang++" CACHE FILEPATH "")
set(CMAKE_CXX_FLAGS_RELEASE "-O0 -DNDEBUG" CACHE STRING "")
include("${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES IMF_FOR)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_SKIP_RPATH ON)

set(CMAKE_CXX_FLAGS_INIT "-nostdinc++ -isystem ${envs}/libcxx/include/c++/v1")
if(IMF_FOR STREQUAL "macos")
  set(CMAKE_SYSTEM_NAME Linux)  # These three only keep CMake looking for headers here.
  set(CMAKE_SYSTEM_PROCESSOR arm64)
  set(CMAKE_CROSSCOMPILING FALSE)
  set(CMAKE_CXX_COMPILER_TARGET arm64-apple-macos14.0)
  string(APPEND CMAKE_CXX_FLAGS_INIT
         " -nostdlibinc -idirafter ${envs}/libcxx/lib/zig/libc/include/any-macos-any")
endif()
