cmake_minimum_required(VERSION 3.22)
project(reckon VERSION 0.1.0 LANGUAGES C ASM)

option(RECKON_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(RECKON_CHECKED "Compile the assertions in the agents" ${RECKON_SANITIZE})
option(RECKON_FUZZ "Build the libFuzzer targets, which need clang" OFF)
option(RECKON_WERROR "Treat warnings as errors" OFF)
option(RECKON_TESTS "Build the tests" OFF)
string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" x86_64 is_x86_64)
string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" aarch64 is_aarch64)
include(CMakeDependentOption)
cmake_dependent_option(RECKON_RECORDERS "Build the recorders" ON "is_x86_64 OR is_aarch64" OFF)
cmake_dependent_option(RECKON_TRANSLATOR "Build the translator, which counts instructions" ON
                       "is_x86_64;RECKON_RECORDERS" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/requirements.cmake)

add_compile_definitions(_GNU_SOURCE RK_ARCH=${CMAKE_SYSTEM_PROCESSOR}
                        GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72
                        GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -fno-semantic-interposition -fsigned-char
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
