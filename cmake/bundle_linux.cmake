# Each library gets a name of its own, so that it cannot be mistaken for another copy in the same
# process, such as PyTorch's libstdc++ or the onnxruntime package's library.
function(run tool)
  execute_process(COMMAND "${env}/bin/${tool}" ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# glibc and the unwinder must be the system's.
set(CMAKE_OBJDUMP "${env}/bin/objdump")
file(GET_RUNTIME_DEPENDENCIES LIBRARIES "${library}" RESOLVED_DEPENDENCIES_VAR needed
     DIRECTORIES "${env}/lib" CONFLICTING_DEPENDENCIES_PREFIX same_file_by_two_paths
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s)\\.so")
list(TRANSFORM needed REPLACE ".*/" "")
list(APPEND needed ${same_file_by_two_paths_FILENAMES})
list(REMOVE_DUPLICATES needed)

set(renames "")
foreach(name IN LISTS needed)
  list(APPEND renames --replace-needed ${name} imf-${name})
endforeach()

function(relink file rpath)
  run(strip --strip-unneeded "${file}")
  # Each run of patchelf adds a page or more to the file, so one run does it all.
  run(patchelf ${renames} --force-rpath --set-rpath "${rpath}" ${ARGN} "${file}")
endfunction()

foreach(name IN LISTS needed)
  set(copy "${root}/lib/imf/imf-${name}")
  file(REMOVE "${copy}")
  file(COPY_FILE "${env}/lib/${name}" "${copy}")
  relink("${copy}" "$ORIGIN" --set-soname imf-${name})
endforeach()
cmake_path(GET library FILENAME soname)
relink("${root}/lib/${soname}" "$ORIGIN/imf")
relink("${root}/bin/imf" "$ORIGIN/../lib:$ORIGIN/../lib/imf")

# The loader unifies some C++ symbols across a whole process, whatever their libraries are called,
# and two copies of libstdc++ or ONNX then corrupt each other. Python needs none of our C++ symbols,
# so the wheel renames them all. It renames their versions too, which auditwheel would otherwise take
# for demands on the system's libstdc++.
if(module)
  relink("${root}/${module}" "$ORIGIN/lib:$ORIGIN/lib/imf")
  file(GLOB libraries "${root}/lib/${soname}" "${root}/lib/imf/*")
  execute_process(COMMAND "${env}/bin/nm" --dynamic --defined-only --just-symbols
                          --without-symbol-versions ${libraries}
                  OUTPUT_VARIABLE defined COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" symbols "${defined}")
  list(FILTER symbols INCLUDE REGEX "^(_Z|__cxa_|__gxx_|__dynamic_cast$|__once_proxy$)")
  list(REMOVE_DUPLICATES symbols)
  list(TRANSFORM symbols REPLACE ".+" "\\0 \\0.imf\n")
  file(WRITE "${root}/symbols.map" ${symbols})
  foreach(file IN LISTS libraries ITEMS "${root}/bin/imf" "${root}/${module}")
    run(patchelf --rename-dynamic-symbols "${root}/symbols.map" "${file}")
    execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C sed --null-data --in-place
                            -e [[s/^GLIBCXX_3\./IMFLCXX_3./]] -e [[s/^CXXABI_1\./IMFABI_1./]] "${file}"
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  file(REMOVE "${root}/symbols.map")
endif()
