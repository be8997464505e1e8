# The man pages, bash completion, and CPack's settings for a tarball and a Debian package.
install(FILES completion.bash RENAME reckon
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# The pages are made by running the program, which sanitizers may refuse on a build machine.
if(CMAKE_CROSSCOMPILING)
  # So a cross build has them only if it is installed on a machine that can run it.
  install(CODE "execute_process(COMMAND \"${CMAKE_CURRENT_SOURCE_DIR}/man-pages\" \"$<TARGET_FILE:reckon>\"
                \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_MANDIR}/man1\" ERROR_QUIET)")
elseif(NOT RECKON_SANITIZE)
  set(pages ${PROJECT_BINARY_DIR}/man/man1)
  add_custom_command(OUTPUT ${pages}/reckon.1 DEPENDS reckon man-pages man-page.awk VERBATIM
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man-pages $<TARGET_FILE:reckon> ${pages})
  add_custom_target(man_pages ALL DEPENDS ${pages}/reckon.1)
  install(DIRECTORY ${pages} TYPE MAN)
endif()

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS AND EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The reckon authors <reckon@example.invalid>" CACHE STRING
    "The maintainer of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler and regression gate for native Linux programs")
set(CPACK_PACKAGE_DESCRIPTION "\
reckon says whether a change made a program slower or bigger, and on which
line. It samples CPU time and counts heap bytes, and on x86-64 instructions,
without root, hardware counters or frame pointers.

The package also holds libreckon and its headers.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/stage.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libc6-dbg, libdebuginfod1")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# For the scripts that CPack runs, which see only variables that start with CPACK_.
set(CPACK_RECKON_LICENCE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_RECKON_STRIP ${CMAKE_STRIP})
get_target_property(CPACK_RECKON_SOVERSION library_shared SOVERSION)
set(linked reckon library_shared helper)
if(RECKON_RECORDERS)
  list(APPEND linked heap_agent)
endif()
if(RECKON_TRANSLATOR)
  list(APPEND linked translator)
endif()
list(TRANSFORM linked REPLACE .+ "$<TARGET_FILE:\\0>")
set(CPACK_RECKON_BINARIES_FILE ${CMAKE_CURRENT_BINARY_DIR}/binaries.txt)
file(GENERATE OUTPUT ${CPACK_RECKON_BINARIES_FILE} CONTENT "${linked}")

include(CPack)
