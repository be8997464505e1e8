/* Reading an executable file as the kernel does for an exec: its ELF headers, its set-id bits or
 * its
 * `#!` line. The recorder and both agents use this, so it needs no library and allocates nothing.
 */
#pragma once

#include "agents/common/arch.h"

#include <elf.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <sys/stat.h>

enum {
    RK_MAX_SCRIPTS = 5, /* The kernel follows this many `#!` lines from one file to the next. */
    RK_SCRIPT_HEAD_SIZE = 256, /* It reads this much of a script. */
    RK_MAX_SEGMENTS = 128,
};

typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[RK_MAX_SEGMENTS];
    char loader[PATH_MAX]; /* The path of its dynamic loader; empty if it is static. */
} RkExecutable;

/** Fails unless the file is a valid executable for this processor. `header` is read in any case. */
bool rk_executable_read(RkExecutable *executable, int fd);

/** Whether this is the header of a 64-bit ELF file for this processor. */
bool rk_executable_is_native(const Elf64_Ehdr *header);

/** Whether the file would run as another user or group than these. */
bool rk_executable_sets_id(const struct stat *status, long user, long group);

typedef struct {
    const char *interpreter;
    const char *argument; /* All the rest of the line, which may be empty. */
} RkShebang;

/** Splits the first line of `head`, a string that starts with "#!", in place. */
RkShebang rk_executable_parse_shebang(char *head);
