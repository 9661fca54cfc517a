cmake_minimum_required(VERSION 3.25)
project(translate LANGUAGES C)

find_package(imf_runtime REQUIRED)
add_executable(translate translate.c)
target_link_libraries(translate PRIVATE imf::runtime)
