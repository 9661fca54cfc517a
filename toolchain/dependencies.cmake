find_package(OpenSSL REQUIRED)
find_package(Iconv REQUIRED)
foreach(package cereal Eigen3 ONNX yaml-cpp)
  find_package(${package} CONFIG REQUIRED)
endforeach()
if(IMF_SANITIZE)
  target_compile_options(protobuf::libprotobuf INTERFACE
                         "-include${PROJECT_SOURCE_DIR}/cmake/unsanitized_protobuf.hpp")
endif()

find_c_library(curl curl/curl.h)
find_c_library(isal isa-l/igzip_lib.h)
# conda-forge keeps its headers in their source layout.
find_c_library(onnxruntime onnxruntime_cxx_api.h onnxruntime onnxruntime/core/session)
find_c_library(pcre2-8 pcre2.h)
find_c_library(zip zip.h)
