# Fetches a library's source archive, pinned by its digest.
set(IMF_SOURCES "${CMAKE_BINARY_DIR}/sources" CACHE PATH "Where source archives are kept and unpacked")

# Debian keeps the same releases, and a machine that reaches nothing else often reaches its mirror.
set(debian_mirror "$ENV{DEBIAN_MIRROR}")
if(NOT debian_mirror)
  execute_process(COMMAND apt-get indextargets --no-release-info --format "$(REPO_URI)"
                  OUTPUT_VARIABLE repositories ERROR_QUIET)
  string(REGEX MATCH "http[^\n]*/debian/" debian_mirror "${repositories}")
endif()

# Sets `source` to the unpacked folder. REPACKED is the digest of Debian's archive, if that differs.
function(fetch_source name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "URL;SHA256;DEBIAN;REPACKED" "")
  set(folder "${IMF_SOURCES}/${name}")
  set(archive "${folder}.tar.gz")
  set(digests ${arg_SHA256} ${arg_REPACKED})
  set(urls ${arg_URL})
  if(debian_mirror)
    string(REGEX REPLACE "/+$" "" mirror "${debian_mirror}")
    list(PREPEND urls "${mirror}/pool/main/${arg_DEBIAN}.orig.tar.gz")
  endif()

  file(LOCK "${IMF_SOURCES}" DIRECTORY GUARD FUNCTION)  # Several builds may share the folder.
  set(failures "")
  while(NOT EXISTS "${folder}")
    set(digest "")
    if(EXISTS "${archive}")
      file(SHA256 "${archive}" digest)
    endif()
    if(digest IN_LIST digests)
      file(REMOVE_RECURSE "${folder}.new")
      file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${folder}.new")
      file(GLOB unpacked "${folder}.new/*")
      file(RENAME "${unpacked}" "${folder}")
      file(REMOVE_RECURSE "${folder}.new")
    elseif(urls)
      list(POP_FRONT urls url)
      file(DOWNLOAD "${url}" "${archive}" STATUS status INACTIVITY_TIMEOUT 30 TLS_VERIFY ON)
      list(GET status 1 reason)
      string(REPLACE [["No error"]] "it has another digest" reason "${reason}")
      string(APPEND failures "  ${url}: ${reason}\n")
    else()
      message(FATAL_ERROR "Cannot fetch ${name}:\n${failures}Save that archive as ${archive}, or use "
                          "your system's libraries with -DIMF_SYSTEM_LIBRARIES=ON.")
    endif()
  endwhile()
  set(source "${folder}" PARENT_SCOPE)
endfunction()
