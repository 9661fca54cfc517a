find_package(CLI11 CONFIG REQUIRED)
find_package(indicators CONFIG REQUIRED)
# Beast and Asio are header-only.
find_path(BEAST_HEADERS boost/beast.hpp REQUIRED)

# The front ends share these targets, which are outside the library and see only its public headers.
add_room(present LINKS imf nlohmann_json::nlohmann_json)
add_room(server USES present LINKS imf nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(imf_server SYSTEM PRIVATE ${BEAST_HEADERS})
target_include_directories(imf_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

# The page is the example's, with a backend that calls the server in place of WebAssembly.
set(web ${PROJECT_SOURCE_DIR}/examples/web)
file(GLOB page CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js)
list(REMOVE_ITEM page ${web}/backend.js)
foreach(path IN LISTS page ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/server/backend.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND page_files "{\"/${name}\", R\"page(${text})page\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/page_files.inc CONTENT "@page_files@" @ONLY)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(imf_cli ${cli_sources})
target_link_libraries(imf_cli PRIVATE imf imf_server CLI11::CLI11 FastFloat::fast_float fmt::fmt-header-only
                                      indicators::indicators nlohmann_json::nlohmann_json)
set_target_properties(imf_cli PROPERTIES OUTPUT_NAME imf)
mark_as_glue(-O1 present)
mark_as_glue(-Os server cli)
