add_executable(imf_profile profile.cpp)
target_link_libraries(imf_profile PRIVATE imf_package)

add_executable(imf_pieces pieces.cpp)
target_link_libraries(imf_pieces PRIVATE imf_package)

add_executable(imf_first_answer first_answer.c)
target_link_libraries(imf_first_answer PRIVATE imf::runtime)
