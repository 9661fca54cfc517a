find_package(CLI11 CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
# Only its header is used. Its package file would bring TLS and compression, which the server leaves
# to a proxy.
find_path(HTTPLIB_HEADERS httplib.h REQUIRED)

# The front ends share these. They are no part of the library, and see only its public headers.
add_room(present LINKS imf nlohmann_json::nlohmann_json)
add_room(server USES present LINKS imf nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(imf_server SYSTEM PRIVATE ${HTTPLIB_HEADERS})
target_include_directories(imf_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS server/page.html)
file(READ server/page.html page)
file(CONFIGURE OUTPUT embedded/page.html.inc CONTENT [[R"page(@page@)page"]] @ONLY)
set_source_files_properties(server/http.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(imf_cli ${cli_sources})
target_link_libraries(imf_cli PRIVATE imf imf_server CLI11::CLI11 FastFloat::fast_float fmt::fmt-header-only
                                      indicators::indicators nlohmann_json::nlohmann_json)
set_target_properties(imf_cli PROPERTIES OUTPUT_NAME imf)
mark_as_glue(-O1 present server)
mark_as_glue(-Os cli)
