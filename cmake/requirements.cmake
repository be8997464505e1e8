# Finds what reckon is built from, and stops with the reason on a system that it cannot run on.
include(CheckCSourceCompiles)

function(unsupported reason)
  message(FATAL_ERROR "${reason}\n"
          "reckon builds on Debian 12 and 13, Ubuntu 24.04 and later, and Fedora.")
endfunction()

# The answer is not cached, so that it changes when the system is mended.
function(require header condition reason)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_INCLUDES ${ARGN})
  unset(RECKON_HOLDS CACHE)
  check_c_source_compiles("#include <${header}>
                           _Static_assert(${condition}, \"\");
                           int main(void) { return 0; }" RECKON_HOLDS)
  if(NOT RECKON_HOLDS)
    unsupported("${reason}")
  endif()
endfunction()

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  unsupported("reckon needs 64-bit Linux.")
endif()
require(stdio.h "__GLIBC__" "The C library is not glibc. reckon cannot be built with musl.")
require(stdio.h "__GLIBC_PREREQ(2, 35)" "reckon needs glibc 2.35 or later.")
if(NOT CMAKE_C_COMPILER_ID MATCHES "^(GNU|Clang)$" OR CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  unsupported("reckon needs gcc or clang, version 11 or later.")
endif()

find_package(PkgConfig REQUIRED)

# The library that decodes this processor's instructions.
if(RECKON_RECORDERS AND is_x86_64)
  find_path(ZYDIS_HEADERS Zydis/Zydis.h)
  if(NOT ZYDIS_HEADERS)
    unsupported("Zydis 4 or later is missing; `scripts/packages build` installs it.")
  endif()
  require(Zydis/Zydis.h "ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) >= 4"
          "reckon needs Zydis 4 or later, and the one in ${ZYDIS_HEADERS} is older." ${ZYDIS_HEADERS})
  find_library(ZYDIS Zydis REQUIRED)
  include_directories(SYSTEM ${ZYDIS_HEADERS})
  set(DECODER ${ZYDIS})
elseif(RECKON_RECORDERS)
  pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone>=4)
  set(DECODER PkgConfig::CAPSTONE)
endif()

find_package(Threads REQUIRED)
pkg_check_modules(BASE REQUIRED IMPORTED_TARGET glib-2.0>=2.72 libxxhash>=0.8 zlib)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw>=0.186 libelf)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
find_program(PROTOC_C protoc-c REQUIRED)
find_library(DEFLATE deflate REQUIRED)
find_library(CSV csv REQUIRED)
find_library(IBERTY iberty REQUIRED)
# Debian gives libiberty's headers a folder, and Fedora does not.
find_path(IBERTY_HEADERS demangle.h PATH_SUFFIXES libiberty REQUIRED)
