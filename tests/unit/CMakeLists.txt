find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# The tests' own code takes no time to run, but long to optimize.
add_compile_options(-O0)
# Before version 20, libc++ hides std::jthread.
add_compile_definitions(_LIBCPP_ENABLE_EXPERIMENTAL)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(imf_tests ${tests})
target_include_directories(imf_tests PRIVATE .)
# The linker keeps the first copy of Eigen's products, and the reference's is always optimized.
target_link_libraries(imf_tests PRIVATE imf_reference imf_release ${onnx} GTest::gtest_main rapidcheck)
target_compile_definitions(imf_tests PRIVATE IMF_EXAMPLE="${PROJECT_SOURCE_DIR}/examples/cyrl-grek-latn")

add_executable(imf_logits engine/logits.cpp)
target_link_libraries(imf_logits PRIVATE imf_reference imf_checkpoint imf_engine_native)
