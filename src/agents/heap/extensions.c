/* The functions that allocators offer beside the standard ones.
 *
 * Programs test for these by weak references, so the agent cannot export them. Where the real
 * allocator has them, its definitions and the references to them are pointed here. */
#include "agents/heap/allocator.h"
#include "agents/heap/bindings.h"
#include "agents/heap/blocks.h"

static void *(*real_mallocx)(size_t size, int flags);
static void *(*real_rallocx)(void *block, size_t size, int flags);
static size_t (*real_xallocx)(void *block, size_t size, size_t extra, int flags);

static void *hook_mallocx(size_t size, int flags)
{
    RK_ALLOCATE(real_mallocx(size, flags), size);
}

static void *hook_rallocx(void *block, size_t size, int flags)
{
    RK_RESIZE(real_rallocx(block, size, flags), block, size);
}

/* Resizes in place to at least `size` if it can, and returns the room that the block has. */
static size_t hook_xallocx(void *block, size_t size, size_t extra, int flags)
{
    if (!rk_enter())
        return real_xallocx(block, size, extra, flags);
    size_t room = real_xallocx(block, size, extra, flags);
    if (room >= size)
        rk_note_resize(block, rk_shadow_take((uintptr_t)block), block,
                       room - size < extra ? room : size + extra, RK_FRAME);
    rk_leave();
    return room;
}

/* Surplus arguments are harmless, so one shape serves all that free or allocate. */
/* clang-format off */
#define RELEASERS(X) \
    X(dallocx) X(sdallocx) X(free_sized) X(free_aligned_sized) X(tc_free) X(tc_free_sized) X(mi_free)
#define ALLOCATORS(X) X(tc_malloc, a) X(tc_calloc, a * b) X(tc_memalign, b)
/* clang-format on */

#define DEFINE_RELEASER(name)                                \
    static void (*real_##name)(void *block, size_t, size_t); \
    static void hook_##name(void *block, size_t a, size_t b) \
    {                                                        \
        bool is_recorded = rk_enter();                       \
        if (is_recorded)                                     \
            rk_note_free(block);                             \
        real_##name(block, a, b);                            \
        if (is_recorded)                                     \
            rk_leave();                                      \
    }
#define DEFINE_ALLOCATOR(name, size)             \
    static void *(*real_##name)(size_t, size_t); \
    static void *hook_##name(size_t a, size_t b) \
    {                                            \
        RK_ALLOCATE(real_##name(a, b), size);    \
    }
RELEASERS(DEFINE_RELEASER)
ALLOCATORS(DEFINE_ALLOCATOR)

static void *(*real_tc_realloc)(void *block, size_t size);

static void *hook_tc_realloc(void *block, size_t size)
{
    RK_RESIZE(real_tc_realloc(block, size), block, size);
}

#define ENTRY(name, ...) {{#name, hook_##name}, (void **)&real_##name},

void rk_hook_allocator_extensions(void)
{
    static const struct {
        RkRebinding rebinding;
        void **real;
    } extensions[] = {ENTRY(mallocx) ENTRY(rallocx) ENTRY(xallocx) ENTRY(tc_realloc)
                          RELEASERS(ENTRY) ALLOCATORS(ENTRY)};
    const struct link_map *library = rk_object_of(rk_allocator.malloc);
    RkRebinding found[RK_LENGTH(extensions) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; !rk_allocator.is_bypassed && i < RK_LENGTH(extensions); i++) {
        *extensions[i].real = rk_find_next(extensions[i].rebinding.name);
        if (rk_object_of(*extensions[i].real) == library)
            found[count++] = extensions[i].rebinding;
    }
    if (count)
        rk_rebind(library, found);
}
