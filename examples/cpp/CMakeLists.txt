cmake_minimum_required(VERSION 3.20)
project(translate LANGUAGES CXX)

find_package(imf REQUIRED)
add_executable(translate translate.cpp)
target_link_libraries(translate PRIVATE imf::imf)
