/* Code that a program has copied into other memory at the same address, usually for huge pages.
 *
 * The kernel then no longer shows its file, and it looks like generated code. Its origin is what
 * was mapped there before, or the file whose other segments still lie around it. That is only a
 * guess until the bytes have been compared, since generated code can take an unloaded library's
 * place. */
#pragma once

#include "record/modules.h"

typedef struct {
    RkCodeModule *module; /* NULL if there is none. */
    uint64_t bias;
    RkSpan code;     /* Where the module's code would lie. */
    bool is_likely;  /* Enough so to be believed if the memory cannot be read. */
    uint64_t proven; /* An address at which the bytes were the same, or 0. */
} RkOrigin;

/** Whether a mapping of `module`, which is NULL for anonymous memory, is no whole ELF file. */
bool rk_may_hold_copy(const RkCodeModule *module);

/** The guess that a mapping of `holder` has the code of `module`. It is empty if that cannot be. */
RkOrigin rk_origin(const RkCodeModule *holder, RkCodeModule *module, uint64_t bias);

/** Whether the code at `pc` is the origin's. Empties an origin that it disproves. */
bool rk_origin_holds(RkOrigin *origin, pid_t pid, uint64_t pc);

/** Whether a proven origin still has the same bytes. */
bool rk_origin_is_current(const RkOrigin *origin, pid_t pid);
