# conda-forge's libraries look for each other in their own folder, and macOS binds each symbol to one
# library. So they are copied as they are, and keep their signatures.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES "${library}" RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^/usr/lib/" "^/System/")
list(TRANSFORM needed REPLACE ".*/" "")
list(REMOVE_DUPLICATES needed)
foreach(name IN LISTS needed)
  file(REMOVE "${root}/lib/imf/${name}")
  file(COPY_FILE "${env}/lib/${name}" "${root}/lib/imf/${name}")
endforeach()
