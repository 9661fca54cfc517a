# Each folder of src/ is a library. src/ itself is on no include path: a room reaches headers
# through links in the build folder, and only those of the rooms that it uses, or that they use.
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/rooms)

# USES names rooms. LINKS names libraries, which the room keeps to itself.
function(add_room folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  string(REPLACE / _ name ${folder})
  set(links ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${links}/${folder})
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/${folder}/*.hpp)
  foreach(header IN LISTS headers)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${header} ${links}/${header} SYMBOLIC)
  endforeach()

  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  add_library(imf_${name} STATIC ${sources})
  target_include_directories(imf_${name} PUBLIC include ${links})
  list(TRANSFORM arg_USES REPLACE / _)
  list(TRANSFORM arg_USES PREPEND imf_)
  target_link_libraries(imf_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LINKS})
  set(rooms ${rooms} imf_${name} PARENT_SCOPE)
endfunction()

set(onnx ONNX::onnx protobuf::libprotobuf)
add_room(os)
add_room(unicode LINKS c::utf8proc)
add_room(support USES os unicode
         LINKS c::curl c::isal c::pcre2-8 c::zip FastFloat::fast_float Iconv::Iconv OpenSSL::Crypto
               Threads::Threads c::yaml c::z yaml-cpp::yaml-cpp)
add_room(text USES os unicode)
add_room(format USES support text)
add_room(t5 USES support)
add_room(package USES format LINKS ${onnx})
add_room(checkpoint USES t5 package)
add_room(graph USES t5 format LINKS ${onnx})
add_room(catalog USES package)
add_room(engine USES format)
add_room(engine/onnx USES engine package LINKS c::onnxruntime)
add_room(engine/kernels USES t5)
add_room(engine/native USES engine engine/kernels package)
add_room(reference USES t5 engine LINKS Eigen3::Eigen)
add_room(decode USES engine/native engine/onnx catalog)
add_room(records USES support text)
add_room(score USES support)
add_room(gate USES decode reference records checkpoint score LINKS cereal::cereal Eigen3::Eigen)
add_room(export USES checkpoint graph gate)
add_room(release USES export catalog)
target_include_directories(imf_engine_kernels SYSTEM PRIVATE ${HIGHWAY_HEADERS})
target_link_libraries(imf_support PUBLIC nlohmann_json::nlohmann_json)

set_source_files_properties(src/support/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS IMF_VERSION="${PROJECT_VERSION}")
# These hold the loops over weights, which need the vectorizer. A sanitizer's checks defeat it.
set(hot $<$<CONFIG:Release>:-O3>)
if(IMF_SANITIZE)
  set(hot -O1)
endif()
foreach(name t5 reference engine_kernels)
  target_compile_options(imf_${name} PRIVATE ${hot})
endforeach()
set_source_files_properties(src/checkpoint/graph_contents.cpp src/checkpoint/stored_tensor.cpp
                            src/checkpoint/low_rank.cpp src/graph/weight_nodes.cpp
                            src/support/deflater.cpp src/support/sha256.cpp PROPERTIES COMPILE_OPTIONS ${hot})
# Highway includes kernels.cpp again for each instruction set.
set_source_files_properties(src/engine/kernels/kernels.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src/engine/kernels)
set_source_files_properties(src/reference/products_avx2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(src/reference/products_avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
endif()
