cmake_minimum_required(VERSION 3.20)
project(reckon VERSION 0.1.0 LANGUAGES C ASM)

option(RECKON_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(RECKON_FUZZ "Build the libFuzzer targets, which need clang" OFF)
option(RECKON_WERROR "Treat warnings as errors" OFF)
option(RECKON_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(BASE REQUIRED IMPORTED_TARGET glib-2.0>=2.72 libxxhash zlib)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
find_program(PROTOC_C protoc-c REQUIRED)
find_library(IBERTY iberty REQUIRED)
find_library(DEFLATE deflate REQUIRED)
find_library(CSV csv REQUIRED)

add_compile_definitions(_GNU_SOURCE GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72
                        GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -fno-semantic-interposition
                    $<$<BOOL:${RECKON_WERROR}>:-Werror>)
# Assertions name their file, and a package should not name the folder that it was built in.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/src/=
                    -fmacro-prefix-map=${PROJECT_BINARY_DIR}/generated/=)
if(RECKON_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(RECKON_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

add_subdirectory(src)

if(RECKON_FUZZ OR RECKON_TESTS)
  add_subdirectory(tests/fuzz)
endif()

if(RECKON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

install(TARGETS reckon)
install(DIRECTORY include/reckon TYPE INCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN .* EXCLUDE)
add_subdirectory(packaging)
