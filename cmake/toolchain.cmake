# Builds with the compiler and libraries of .envs/build, and creates that environment if need be.
get_filename_component(IMF_ROOT "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(IMF_ENV "${IMF_ROOT}/.envs/build")
if(NOT EXISTS "${IMF_ENV}/.ready")
  if(Python_EXECUTABLE)
    set(ENV{HOST_PYTHON} "${Python_EXECUTABLE}")
  endif()
  execute_process(COMMAND make -C "${IMF_ROOT}" env COMMAND_ERROR_IS_FATAL ANY)
endif()

set(CMAKE_PREFIX_PATH "${IMF_ENV}" ${CMAKE_PREFIX_PATH})
# Forced, since the wheel's builder names a ninja even where the machine has none.
set(CMAKE_MAKE_PROGRAM "${IMF_ENV}/bin/ninja" CACHE FILEPATH "" FORCE)
if(CMAKE_HOST_APPLE)
  set(CMAKE_CXX_COMPILER "${IMF_ENV}/bin/clang++" CACHE FILEPATH "")
  set(CMAKE_OSX_DEPLOYMENT_TARGET 14.0 CACHE STRING "")
else()
  set(CMAKE_CXX_COMPILER "${IMF_ENV}/bin/c++" CACHE FILEPATH "")
endif()
# With base_dir, the wheel's build and other clones reuse compiled objects.
set(CMAKE_CXX_COMPILER_LAUNCHER "${IMF_ENV}/bin/ccache;base_dir=${IMF_ROOT}" CACHE STRING "")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_BUILD_RPATH "${IMF_ENV}/lib")
