# Cross-compiles for the system that tests/aarch64/make-system made in the folder AARCH64_SYSTEM.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES AARCH64_SYSTEM)
set(CMAKE_SYSROOT ${AARCH64_SYSTEM}/root)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

# The tests run in that system, with its Python.
set(Python3_EXECUTABLE /usr/bin/python3)
# As on Ubuntu and Fedora. The instructions do nothing on a processor that lacks them.
set(CMAKE_C_FLAGS_INIT -mbranch-protection=standard)
