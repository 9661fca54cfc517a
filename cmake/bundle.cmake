# Runs at install time. Copies the environment's libraries to lib/imf, with their licences.
cmake_policy(VERSION 3.25)
set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(MAKE_DIRECTORY "${root}/lib/imf")

# Either one sets `needed` to the names of the libraries that it has copied.
if(CMAKE_HOST_APPLE)
  include("${CMAKE_CURRENT_LIST_DIR}/bundle_macos.cmake")
else()
  include("${CMAKE_CURRENT_LIST_DIR}/bundle_linux.cmake")
endif()

set(notice [[
imf is under the BSD-3-Clause licence, in LICENSE. Each folder here has the licence of something
that is built into imf, or that comes with it in lib/imf.

The libraries in lib/imf are conda-forge's builds, renamed and stripped, and can be replaced. Each
conda-forge package holds the recipe that names its sources. These are the packages:

]])
file(GLOB records "${env}/conda-meta/*.json")
foreach(record IN LISTS records)
  file(READ "${record}" text)
  string(JSON package GET "${text}" name)
  set(is_used FALSE)
  if(package MATCHES "^(cereal|cli11|eigen|fast_float|fmt|indicators|libboost-headers|libhwy|nlohmann_json)$")  # Compiled in from headers.
    set(is_used TRUE)
  endif()
  foreach(name IN LISTS needed)
    string(FIND "${text}" "\"lib/${name}\"" found)
    if(found GREATER -1)
      set(is_used TRUE)
    endif()
  endforeach()
  if(NOT is_used)
    continue()
  endif()

  string(JSON unpacked ERROR_VARIABLE absent GET "${text}" extracted_package_dir)
  if(absent)
    string(JSON unpacked GET "${text}" link source)
  endif()
  # Most packages keep their licence in the package cache, and GCC's in the environment.
  set(licences "${unpacked}/info/licenses")
  if(NOT EXISTS "${licences}" AND text MATCHES "\"(share/licenses/[^/\"]+)/")
    set(licences "${env}/${CMAKE_MATCH_1}")
  endif()
  if(NOT EXISTS "${licences}")
    message(FATAL_ERROR "The licence of ${package} is gone from the package cache; "
                        "remove .envs/build and run again")
  endif()
  file(COPY "${licences}/" DESTINATION "${root}/share/licenses/imf/${package}")
  foreach(field version build license)
    string(JSON ${field} GET "${text}" ${field})
  endforeach()
  string(APPEND notice "${package} ${version} (${build}): ${license}\n")
  # GCC's package has only its exception to the GPL.
  if(license MATCHES "^GPL-3")
    file(COPY "${CMAKE_CURRENT_LIST_DIR}/GPL-3.0.txt" DESTINATION "${root}/share/licenses/imf/${package}")
  endif()
endforeach()
file(WRITE "${root}/share/licenses/imf/NOTICE" "${notice}")
