find_package(Threads REQUIRED)
foreach(package FastFloat fmt nlohmann_json)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# The package files of these libraries are missing, or ask for packages that we do not need.
function(find_c_library name header)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  find_path(${name}_HEADERS ${header} REQUIRED PATH_SUFFIXES ${ARGN})
  add_library(c::${name} SHARED IMPORTED GLOBAL)
  set_target_properties(c::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_HEADERS})
endfunction()
find_c_library(utf8proc utf8proc.h)
find_c_library(yaml yaml.h)
find_c_library(z zlib.h)

find_path(HIGHWAY_HEADERS hwy/highway.h REQUIRED)
add_library(c::hwy INTERFACE IMPORTED)
target_include_directories(c::hwy INTERFACE ${HIGHWAY_HEADERS})
