# CPack runs this on the staged files, just before it packs them.

cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Other systems have other releases of Debian's small libraries, or none, so the tarball carries
# them. Those that every system has, and keeps patched, stay the host's.
function(bundle_libraries prefix binaries)
  set(folder "${prefix}/lib/wfcore/libraries")
  file(GET_RUNTIME_DEPENDENCIES MODULES ${binaries} RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|gcc_s|stdc\\+\\+|crypto|ssl|z)\\.so")
  file(MAKE_DIRECTORY "${folder}" "${prefix}/share/doc/wfcore/libraries")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${folder}/${name}")
    list(APPEND binaries "${folder}/${name}")
    execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" owner "${owner}")
    if(EXISTS "/usr/share/doc/${owner}/copyright")
      file(COPY_FILE "/usr/share/doc/${owner}/copyright"
        "${prefix}/share/doc/wfcore/libraries/${owner}.copyright")
    else()
      message(WARNING "The tarball lacks the licence of ${name}")
    endif()
  endforeach()
  foreach(binary IN LISTS binaries)
    execute_process(COMMAND readelf --dynamic "${binary}" OUTPUT_VARIABLE dynamic)
    if(dynamic MATCHES "NEEDED")
      cmake_path(GET binary PARENT_PATH beside)
      file(RELATIVE_PATH relative "${beside}" "${folder}")
      run(patchelf --set-rpath "$ORIGIN/${relative}" "${binary}")
    endif()
  endforeach()
endfunction()

function(follow_debian prefix)
  file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
  string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE "${prefix}/share/doc/wfcore/changelog"
    "wfcore (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * See CHANGELOG.md.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
  run(gzip -9n "${prefix}/share/doc/wfcore/changelog")
endfunction()

set(prefix "${CPACK_TEMPORARY_DIRECTORY}")
if(CPACK_GENERATOR STREQUAL DEB)
  string(APPEND prefix /usr)
endif()

# CPACK_STRIP_FILES would miss what is installed as a folder.
file(GLOB_RECURSE files "${prefix}/bin/*" "${prefix}/lib/*")
set(binaries)
foreach(file IN LISTS files)
  file(READ "${file}" magic LIMIT 4 HEX)
  if(magic STREQUAL 7f454c46)
    list(APPEND binaries "${file}")
  endif()
endforeach()
run(strip --strip-unneeded --remove-section=.comment ${binaries})

if(CPACK_GENERATOR STREQUAL DEB)
  follow_debian("${prefix}")
else()
  bundle_libraries("${prefix}" "${binaries}")
endif()

# Whatever the builder's umask was.
run(chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}")
run(find "${prefix}/lib" -name *.so* -type f -exec chmod a-x {} +)
