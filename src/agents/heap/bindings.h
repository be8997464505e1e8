/* Asking and changing what the loader binds symbols to. For use while the process starts. */
#pragma once

#include <link.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/** Makes the agent call the C library's own functions. The program, a sanitizer or another
 * preloaded library may have replaced them by ones that are not ready yet, or that tell another
 * time. */
void rk_bind_agent_to_libc(void);

const struct link_map *rk_libc(void);

/** NULL for an address in no object. */
const struct link_map *rk_object_of(const void *address);

/** The definition that follows the agent's, or NULL. It leaves no error for dlerror(). */
void *rk_find_next(const char *name);

/** Whether the program itself defines a name that the agent exports. */
bool rk_is_defined_before_us(const char *name);

/** Withdraws one of the agent's exports from the libraries that are loaded later. */
void rk_withdraw(const char *name);

typedef struct {
    const char *name;
    void *hook;
} RkRebinding;

/** Sends calls of these functions of `library` to the hooks, from all objects, now and later. The
 * list ends with an empty entry. */
void rk_rebind(const struct link_map *library, const RkRebinding *rebindings);

#pragma GCC visibility pop
