# The runtime: it opens a zip and answers text. This folder builds alone.
cmake_minimum_required(VERSION 3.25)
file(STRINGS version.txt version)
project(imf_runtime VERSION ${version} LANGUAGES C CXX)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/settings.cmake)
endif()
# The linker can then drop what only the toolchain calls.
add_compile_options(-ffunction-sections -fdata-sections)
include(cmake/libraries.cmake)

set(public_headers ${PROJECT_SOURCE_DIR}/include)
add_room(unicode LINKS c::utf8proc)
add_room(base USES unicode LINKS Threads::Threads)
add_room(text USES unicode base)
add_room(t5 USES base)
add_room(archive USES t5 LINKS c::yaml c::z FastFloat::fast_float)
add_room(kernels USES t5 LINKS c::hwy)
add_room(engine USES archive kernels)
add_room(search USES engine text)
add_room(schedule USES search)
add_room(api USES schedule)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(runtime_rooms ${rooms} PARENT_SCOPE)
endif()
add_room(c USES api)

target_link_libraries(imf_base PUBLIC nlohmann_json::nlohmann_json)
set_source_files_properties(base/version.cpp c/imf.cpp PROPERTIES
                            COMPILE_DEFINITIONS IMF_VERSION="${PROJECT_VERSION}")
target_compile_options(imf_kernels PRIVATE ${hot})
set_source_files_properties(base/sha256.cpp PROPERTIES COMPILE_OPTIONS ${hot})
# Highway includes kernels.cpp again for each instruction set.
set_source_files_properties(kernels/kernels.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/kernels)

# WebAssembly has no shared libraries. bindings/js links the rooms itself.
if(NOT EMSCRIPTEN)
  include(cmake/library.cmake)
endif()
