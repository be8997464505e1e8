/* x86-64's constants for the symboliser. symbols/arch.h explains each name. */
#pragma once

#include <elf.h>

enum {
    RK_PLT_IRELATIVE = R_X86_64_IRELATIVE,
};
