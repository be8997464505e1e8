/* Hooks for the C allocation functions. Each passes its call on unchanged. */
#include "agents/heap/hooks/hook.h"
#include "agents/heap/hooks/real_allocator.h"
#include "agents/heap/stacks/modules.h"

#include <malloc.h>
#include <stdlib.h>

RK_EXPORT void *malloc(size_t size)
{
    RK_ALLOCATE(rk_real_allocator.malloc(size), size);
}

RK_EXPORT void *calloc(size_t count, size_t size)
{
    RK_ALLOCATE(rk_real_allocator.calloc(count, size), count * size);
}

RK_EXPORT void *memalign(size_t alignment, size_t size)
{
    RK_ALLOCATE(rk_real_allocator.memalign(alignment, size), size);
}

RK_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    RK_ALLOCATE(rk_real_allocator.aligned_alloc(alignment, size), size);
}

RK_EXPORT void *valloc(size_t size)
{
    RK_ALLOCATE(rk_real_allocator.valloc(size), size);
}

RK_EXPORT void *pvalloc(size_t size)
{
    RK_ALLOCATE(rk_real_allocator.pvalloc(size), rk_page_up(size));
}

RK_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!rk_hook_enter())
        return rk_real_allocator.posix_memalign(block, alignment, size);
    int code = rk_real_allocator.posix_memalign(block, alignment, size);
    rk_tracker_add_block(code ? NULL : *block, size, RK_HOOK_FRAME);
    rk_hook_leave();
    return code;
}

RK_EXPORT void free(void *block)
{
    if (!rk_hook_enter()) {
        rk_real_allocator.free(block);
        return;
    }
    if (RK_UNLIKELY(rk_module_may_be_link_map(block)))
        rk_module_forget(block);
    rk_hook_free_block(block);
    rk_real_allocator.free(block);
    rk_hook_leave();
}

RK_EXPORT void *realloc(void *block, size_t size)
{
    RK_RESIZE(rk_real_allocator.realloc(block, size), block, size);
}

RK_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    RK_RESIZE(rk_real_allocator.reallocarray(block, count, size), block, total);
}
