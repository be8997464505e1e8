# CPack runs this between installing into a temporary folder and packing it.
set(staged ${CPACK_TEMPORARY_DIRECTORY})

function(must)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# CPACK_STRIP_FILES passes over static libraries.
file(GLOB_RECURSE archives ${staged}/*.a)
must(${CPACK_RECKON_STRIP} --strip-debug --enable-deterministic-archives ${archives})

if(CPACK_GENERATOR STREQUAL DEB)
  include(${CMAKE_CURRENT_LIST_DIR}/debian/stage.cmake)
endif()

# Folders are made with the packager's umask.
must(chmod -R u=rwX,go=rX ${staged})
