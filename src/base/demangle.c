#include "base/demangle.h"

#include <demangle.h>
#include <glib.h>
#include <string.h>

char *rk_demangle(const char *symbol)
{
    /* A symbol table writes a version as name@VERSION, which the demangler rejects. */
    g_autofree char *bare = g_strndup(symbol, strcspn(symbol, "@"));
    char *name = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    return name ? name : g_steal_pointer(&bare);
}
