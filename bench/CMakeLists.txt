add_executable(imf_profile profile.cpp)
target_link_libraries(imf_profile PRIVATE imf_package)
