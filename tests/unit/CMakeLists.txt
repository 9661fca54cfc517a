find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# The tests' own code takes no time to run, but long to optimize.
add_compile_options(-O0)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(imf_tests ${tests})
target_include_directories(imf_tests PRIVATE .)
# The linker keeps the first copy of Eigen's products, and the reference's is always optimized.
target_link_libraries(imf_tests PRIVATE imf_reference imf_c imf_release ONNX::onnx protobuf::libprotobuf GTest::gtest_main OpenSSL::Crypto rapidcheck)
target_compile_definitions(imf_tests PRIVATE IMF_EXAMPLE="${PROJECT_SOURCE_DIR}/examples/cyrl-grek-latn"
                                             IMF_RELEASED="${PROJECT_SOURCE_DIR}/tests/released")

# Needs only the lowest rooms, and so is quick to cross-compile.
file(GLOB kernel_tests CONFIGURE_DEPENDS kernels/*_test.cpp)
add_executable(imf_kernel_tests EXCLUDE_FROM_ALL base/sha256_test.cpp ${kernel_tests})
target_include_directories(imf_kernel_tests PRIVATE .)
target_link_libraries(imf_kernel_tests PRIVATE imf_kernels GTest::gtest_main OpenSSL::Crypto)

add_executable(imf_logits engine/logits.cpp)
target_link_libraries(imf_logits PRIVATE imf_reference imf_source)

add_executable(imf_unicode_probe unicode/probe.cpp)
target_link_libraries(imf_unicode_probe PRIVATE imf_unicode)
