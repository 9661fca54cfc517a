find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Iconv REQUIRED)
foreach(package cereal CLI11 Eigen3 FastFloat fmt indicators nlohmann_json ONNX yaml-cpp)
  find_package(${package} CONFIG REQUIRED)
endforeach()
if(IMF_SANITIZE)
  target_compile_options(protobuf::libprotobuf INTERFACE
                         "-include${CMAKE_CURRENT_LIST_DIR}/unsanitized_protobuf.hpp")
endif()

# The package files of these libraries are missing, or ask for packages that we do not need.
function(find_c_library name header)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  find_path(${name}_HEADERS ${header} REQUIRED PATH_SUFFIXES ${ARGN})
  add_library(c::${name} SHARED IMPORTED)
  set_target_properties(c::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_HEADERS})
endfunction()
find_c_library(curl curl/curl.h)
find_c_library(isal isa-l/igzip_lib.h)
# conda-forge keeps its headers in their source layout.
find_c_library(onnxruntime onnxruntime_cxx_api.h onnxruntime onnxruntime/core/session)
find_c_library(pcre2-8 pcre2.h)
find_c_library(utf8proc utf8proc.h)
find_c_library(yaml yaml.h)
find_c_library(z zlib.h)
find_c_library(zip zip.h)

# Only their headers are used. cpp-httplib's package file would bring TLS and compression, which the
# server leaves to a proxy.
find_path(HTTPLIB_HEADERS httplib.h REQUIRED)
find_path(HIGHWAY_HEADERS hwy/highway.h REQUIRED)
