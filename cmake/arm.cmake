# Cross-compiles for 64-bit Arm Linux, against the libraries that the Makefile unpacks in
# .envs/arm-root. What is only headers comes from .envs/build.
get_filename_component(envs "${CMAKE_CURRENT_LIST_DIR}/../.envs" ABSOLUTE)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER "${envs}/arm/bin/aarch64-conda-linux-gnu-cc" CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER "${envs}/arm/bin/aarch64-conda-linux-gnu-c++" CACHE FILEPATH "")
include("${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake")
unset(CMAKE_BUILD_RPATH)

set(root "${envs}/arm-root")
set(libraries "${root}/usr/lib/aarch64-linux-gnu")
set(CMAKE_SYSROOT "${root}")
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_PREFIX_PATH "${root}/usr" "${IMF_ENV}")
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(Protobuf_PROTOC_EXECUTABLE "" CACHE FILEPATH "None is needed, and the host's would not match")
# Searched last, so that the headers of a library for x86 never stand in for Debian's.
set(CMAKE_CXX_FLAGS_INIT
    "-B${libraries} -idirafter ${root}/usr/include/aarch64-linux-gnu -idirafter ${IMF_ENV}/include -Wno-psabi")
set(CMAKE_C_FLAGS_INIT "${CMAKE_CXX_FLAGS_INIT}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${libraries}")
