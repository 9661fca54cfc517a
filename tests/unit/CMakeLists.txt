find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(imf_tests ${tests})
target_link_libraries(imf_tests PRIVATE imf_release GTest::gtest_main rapidcheck)
target_compile_definitions(imf_tests PRIVATE IMF_EXAMPLE="${PROJECT_SOURCE_DIR}/examples/cyrl-grek-latn")
# The tests' own code takes no time to run, but long to optimize.
target_compile_options(imf_tests PRIVATE -O0)

add_executable(imf_logits logits.cpp)
target_link_libraries(imf_logits PRIVATE imf_reference imf_checkpoint)
