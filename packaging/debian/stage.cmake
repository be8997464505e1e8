# What Debian's policy asks of a package, and CPack does not do. Part of ../stage.cmake.
set(doc ${staged}/usr/share/doc/reckon)
set(work ${CPACK_TOPLEVEL_DIRECTORY}/debian)

file(READ ${CPACK_RECKON_LICENCE} licence)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(name copyright changelog)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name}.in ${doc}/${name} @ONLY)
endforeach()
file(REMOVE ${doc}/LICENSE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/lintian-overrides
               ${staged}/usr/share/lintian/overrides/reckon COPYONLY)
file(GLOB pages ${staged}/usr/share/man/man1/*)
must(gzip --best --no-name ${doc}/changelog ${pages})

file(WRITE ${work}/triggers "activate-noawait ldconfig\n")
file(WRITE ${work}/shlibs
     "libreckon ${CPACK_RECKON_SOVERSION} reckon (>= ${CPACK_PACKAGE_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${work}/triggers ${work}/shlibs)

# CPack's own call of dpkg-shlibdeps would miss the programs that are embedded in others, and the
# heap agent needs a later C library than the rest. The tool wants a debian/control, however empty.
file(READ ${CPACK_RECKON_BINARIES_FILE} binaries)
file(TOUCH ${work}/control)
execute_process(COMMAND dpkg-shlibdeps -O ${binaries} WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
                RESULT_VARIABLE failed ERROR_VARIABLE complaints
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
if(failed)
  message(FATAL_ERROR "dpkg-shlibdeps failed: ${complaints}")
endif()
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
