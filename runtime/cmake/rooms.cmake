# Each folder is a library, called a room. No folder above it is on an include path: a room reaches
# headers through links in the build folder, and only the headers of the rooms that it uses,
# directly or indirectly.
file(REMOVE_RECURSE ${CMAKE_BINARY_DIR}/rooms)

# USES names rooms. LINKS names libraries, which the room keeps to itself. `rooms` lists the targets.
function(add_room name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  set(links ${CMAKE_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${links}/${name})
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.hpp)
  foreach(header IN LISTS headers)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${links}/${header} SYMBOLIC)
  endforeach()

  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(imf_${name} STATIC ${sources})
  target_include_directories(imf_${name} PUBLIC ${public_headers} ${links})
  list(TRANSFORM arg_USES PREPEND imf_)
  target_link_libraries(imf_${name} PUBLIC ${arg_USES} fmt::fmt-header-only PRIVATE ${arg_LINKS})
  set(rooms ${rooms} imf_${name} PARENT_SCOPE)
endfunction()

# For the loops over weights, which need the vectorizer. A sanitizer's checks defeat it.
set(hot $<$<CONFIG:Release>:-O3>)
if(IMF_SANITIZE)
  set(hot -O1)
endif()

# For rooms that only hand work to others, where -O2 would buy nothing but build time: -O1, or -Os if
# they never see a weight or a token. With a packager's own compiler, the flags are the packager's.
function(mark_as_glue level)
  if(IMF_ENV AND NOT IMF_SANITIZE)
    foreach(name IN LISTS ARGN)
      target_compile_options(imf_${name} PRIVATE $<$<CONFIG:Release>:${level}>)
    endforeach()
  endif()
endfunction()
