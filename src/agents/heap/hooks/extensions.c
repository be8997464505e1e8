#include "agents/heap/hooks/extensions.h"

#include "agents/common/allocator_functions.h"
#include "agents/heap/arch.h"
#include "agents/heap/hooks/hook.h"
#include "agents/heap/hooks/rebind.h"

#include <string.h>

/* Passing too many arguments is harmless, so one type serves all functions. */
typedef uint64_t Function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

typedef struct {
    Function *real;
    const RkAllocatorFunction *function;
} Hook;

static Hook hooks[RK_STUB_COUNT];
static size_t hook_count;

RK_HOT uint64_t call_real(const Hook *hook, const uint64_t *arguments)
{
    return hook->real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                      arguments[5]);
}

static uint64_t run_hook(size_t index, const uint64_t *arguments, RkHookFrame frame)
{
    const Hook *hook = &hooks[index];
    const RkAllocatorFunction *function = hook->function;
    RkAllocatorCall call = rk_allocator_call_begin(function, arguments);
    if (function->traits & RK_ALLOCATOR_MAY_THROW) {
        const void *newest_before = rk_thread.newest_block;
        uint64_t block = call_real(hook, arguments);
        rk_hook_add_new_block((const void *)block, call.size, newest_before, frame);
        return block;
    }
    if (!rk_hook_enter())
        return call_real(hook, arguments);
    RkLiveBlock old = {0};
    if (!rk_allocator_returns_block(function))
        rk_hook_free_block((const void *)call.block);
    else if (call.block)
        old = rk_tracker_take_block(call.block);
    uint64_t result = call_real(hook, arguments);
    if (rk_allocator_returns_block(function)) {
        uint64_t block = rk_allocator_call_end(function, &call, result);
        rk_tracker_resize_block((const void *)call.block, old, (const void *)block, call.size,
                                frame);
    }
    rk_hook_leave();
    return result;
}

typedef char Name[RK_LONGEST_PREFIX + RK_LONGEST_FUNCTION_NAME + 1];

static const char *join(Name name, const char *prefix, const char *rest)
{
    stpcpy(stpcpy(name, prefix), rest);
    return name;
}

/* The library's function, or NULL if an earlier object, such as the agent, defines the name too. */
static Function *find_in_use(const struct link_map *library, const char *name)
{
    const struct link_map *first = _r_debug.r_map;
    while (first != library && !rk_object_find_symbol(first, name))
        first = first->l_next;
    return first == library ? rk_object_find_address(library, name) : NULL;
}

static void hook_library(const struct link_map *library)
{
    Name names[RK_STUB_COUNT + 1];
    RkRebinding found[RK_STUB_COUNT + 1];
    size_t count = 0;
    for (size_t i = 0; i < RK_LENGTH(rk_allocator_prefixes); i++) {
        const char *prefix = rk_allocator_prefixes[i];
        /* Libraries that are no allocators use such prefixes too. */
        if (!rk_object_find_symbol(library, join(names[count], prefix, "malloc")))
            continue;
        for (const RkAllocatorFunction *function = rk_allocator_functions;
             *function->name && hook_count < RK_STUB_COUNT; function++) {
            const char *rest = rk_allocator_name_after_prefix(function, prefix);
            Function *real = rest ? find_in_use(library, join(names[count], prefix, rest)) : NULL;
            if (!real)
                continue;
            found[count] = (RkRebinding){.name = names[count], .hook = rk_arch_stubs[hook_count]};
            hooks[hook_count] = (Hook){.real = real, .function = function};
            hook_count++;
            count++;
        }
    }
    found[count] = (RkRebinding){0};
    if (count)
        rk_rebind_everywhere(library, found);
}

void rk_extensions_hook(void)
{
    rk_arch_stub_handler = run_hook;
    for (const struct link_map *library = rk_object_of_agent()->l_next; library;
         library = library->l_next)
        hook_library(library);
}
