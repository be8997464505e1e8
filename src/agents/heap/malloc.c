/* The C allocation functions. Each passes its call on unchanged. */
#include "agents/heap/allocator.h"
#include "agents/heap/bindings.h"
#include "agents/heap/blocks.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

RkAllocator rk_allocator;

#define FIND(name) (rk_allocator.name = dlsym(RTLD_NEXT, #name))

void rk_find_allocator(void)
{
    /* A lookup allocates only when it fails, and the C library has all of these. */
    FIND(malloc), FIND(free), FIND(calloc), FIND(realloc), FIND(reallocarray), FIND(memalign);
    FIND(aligned_alloc), FIND(posix_memalign), FIND(valloc), FIND(pvalloc);
    rk_allocator.is_bypassed = rk_is_defined_before_us("malloc");
    /* glibc's blocks are at least 32 bytes apart, which halves the shadow table. */
    if (rk_object_of(rk_allocator.malloc) == rk_libc())
        rk_shadow_granule_bits = 5;
    struct dl_find_object loader;
    if (_dl_find_object((void *)_r_debug.r_brk, &loader) == 0) {
        rk_allocator.loader_start = (uintptr_t)loader.dlfo_map_start;
        rk_allocator.loader_size = (uintptr_t)loader.dlfo_map_end - rk_allocator.loader_start;
    }
}

RK_EXPORT void *malloc(size_t size)
{
    RK_ALLOCATE(rk_allocator.malloc(size), size);
}

RK_EXPORT void *calloc(size_t count, size_t size)
{
    RK_ALLOCATE(rk_allocator.calloc(count, size), count * size);
}

RK_EXPORT void *memalign(size_t alignment, size_t size)
{
    RK_ALLOCATE(rk_allocator.memalign(alignment, size), size);
}

RK_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    RK_ALLOCATE(rk_allocator.aligned_alloc(alignment, size), size);
}

RK_EXPORT void *valloc(size_t size)
{
    RK_ALLOCATE(rk_allocator.valloc(size), size);
}

RK_EXPORT void *pvalloc(size_t size)
{
    RK_ALLOCATE(rk_allocator.pvalloc(size), rk_whole_pages(size));
}

RK_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!rk_enter())
        return rk_allocator.posix_memalign(block, alignment, size);
    int code = rk_allocator.posix_memalign(block, alignment, size);
    rk_note_allocation(code ? NULL : *block, size, RK_FRAME);
    rk_leave();
    return code;
}

RK_EXPORT void free(void *block)
{
    if (!rk_enter()) {
        rk_allocator.free(block);
        return;
    }
    if (RK_UNLIKELY((uintptr_t)__builtin_return_address(0) - rk_allocator.loader_start <
                    rk_allocator.loader_size) &&
        block)
        rk_loader_frees(block);
    rk_note_free(block);
    rk_allocator.free(block);
    rk_leave();
}

RK_EXPORT void *realloc(void *block, size_t size)
{
    RK_RESIZE(rk_allocator.realloc(block, size), block, size);
}

RK_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    RK_RESIZE(rk_allocator.reallocarray(block, count, size), block, total);
}
