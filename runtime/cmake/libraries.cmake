# The runtime's libraries, which are compiled into it.
option(IMF_SYSTEM_LIBRARIES "Link the system's libraries, and download nothing" OFF)
include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)
find_package(Threads REQUIRED)

# The package files of these libraries are missing, or ask for packages that we do not need.
function(find_c_library name header)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  find_path(${name}_HEADERS ${header} REQUIRED PATH_SUFFIXES ${ARGN})
  add_library(c::${name} SHARED IMPORTED GLOBAL)
  set_target_properties(c::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_HEADERS})
endfunction()

macro(use_source name licence)
  fetch_source(${name} ${ARGN})
  install(FILES ${source}/${licence} DESTINATION share/licenses/imf/${name} COMPONENT runtime)
endmacro()

function(add_headers target folder)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${folder})
endfunction()

# The source files and the `headers` folder are relative to `source`.
function(add_c_library name headers)
  list(TRANSFORM ARGN PREPEND ${source}/)
  add_library(imf_lib${name} STATIC ${ARGN})
  add_library(c::${name} ALIAS imf_lib${name})
  set_target_properties(imf_lib${name} PROPERTIES UNITY_BUILD OFF C_VISIBILITY_PRESET hidden)
  target_include_directories(imf_lib${name} SYSTEM PUBLIC ${source}/${headers})
  target_compile_options(imf_lib${name} PRIVATE -w)
endfunction()

# unicode/tables.hpp is made from Unicode's data.
install(FILES ${CMAKE_CURRENT_LIST_DIR}/../unicode/LICENSE DESTINATION share/licenses/imf/unicode
        COMPONENT runtime)

# These four are header-only, so an installed copy that is new enough works too.
if(IMF_SYSTEM_LIBRARIES)
  set(need REQUIRED)
else()
  set(need QUIET)
endif()

find_package(fmt 10.1 CONFIG ${need})
if(NOT fmt_FOUND)
  use_source(fmt-10.1.1 LICENSE.rst
    URL https://github.com/fmtlib/fmt/archive/refs/tags/10.1.1.tar.gz
    SHA256 78b8c0a72b1c35e4443a7e308df52498252d1cefc2b08c9a97bc9ee6cfe61f8b
    DEBIAN f/fmtlib/fmtlib_10.1.1+ds1
    REPACKED 7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17)
  add_headers(fmt::fmt-header-only ${source}/include)
  # From Clang 20 on, this fmt release cannot check its own format strings at compile time. Defining
  # the separator is how fmt leaves out locales.
  target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY FMT_CONSTEVAL=
                             "FMT_STATIC_THOUSANDS_SEPARATOR=','")
endif()

find_package(nlohmann_json 3.11.3 CONFIG ${need})
if(NOT nlohmann_json_FOUND)
  use_source(json-3.11.3 LICENSE.MIT
    URL https://github.com/nlohmann/json/archive/refs/tags/v3.11.3.tar.gz
    SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
    DEBIAN n/nlohmann-json3/nlohmann-json3_3.11.3)
  add_headers(nlohmann_json::nlohmann_json ${source}/include)
endif()

find_package(FastFloat CONFIG ${need})
if(NOT FastFloat_FOUND)
  use_source(fast_float-8.0.0 LICENSE-MIT
    URL https://github.com/fastfloat/fast_float/archive/refs/tags/v8.0.0.tar.gz
    SHA256 f312f2dc34c61e665f4b132c0307d6f70ad9420185fa831911bc24408acf625d
    DEBIAN f/fast-float/fast-float_8.0.0)
  add_headers(FastFloat::fast_float ${source}/include)
endif()

find_package(hwy 1.2 CONFIG ${need})
if(hwy_FOUND)
  add_headers(c::hwy $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  # Highway before 1.4 has part of its assertion code in its compiled library.
  target_link_libraries(c::hwy INTERFACE $<$<VERSION_LESS:${hwy_VERSION},1.4>:hwy::hwy>)
else()
  use_source(highway-1.2.0 LICENSE
    URL https://github.com/google/highway/archive/refs/tags/1.2.0.tar.gz
    SHA256 7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343
    DEBIAN h/highway/highway_1.2.0)
  add_c_library(hwy . hwy/abort.cc)
  target_compile_definitions(imf_libhwy PUBLIC HWY_STATIC_DEFINE)
endif()

if(IMF_SYSTEM_LIBRARIES)
  find_c_library(utf8proc utf8proc.h)
  find_c_library(yaml yaml.h)
  find_c_library(z zlib.h)
  return()
endif()

# This release has Unicode 15.1, as unicode/tables.hpp does.
use_source(utf8proc-2.9.0 LICENSE.md
  URL https://github.com/JuliaStrings/utf8proc/archive/refs/tags/v2.9.0.tar.gz
  SHA256 18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1
  DEBIAN u/utf8proc/utf8proc_2.9.0)
add_c_library(utf8proc . utf8proc.c)
target_compile_definitions(imf_libutf8proc PUBLIC UTF8PROC_STATIC)

use_source(libyaml-0.2.5 License
  URL https://github.com/yaml/libyaml/archive/refs/tags/0.2.5.tar.gz
  SHA256 fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e
  DEBIAN liby/libyaml/libyaml_0.2.5)
add_c_library(yaml include src/api.c src/parser.c src/reader.c src/scanner.c)
target_compile_definitions(imf_libyaml PRIVATE YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2
                           YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")

use_source(zlib-1.3.1 LICENSE
  URL https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
  SHA256 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
  DEBIAN z/zlib/zlib_1.3.dfsg+really1.3.1
  REPACKED 60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb)
add_c_library(z . adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
# The prefix keeps this copy apart from the zlib that libzip and curl load.
target_compile_definitions(imf_libz PUBLIC Z_PREFIX)
target_compile_options(imf_libz PRIVATE ${hot})
