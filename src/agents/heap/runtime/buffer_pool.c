#include "agents/heap/runtime/buffer_pool.h"

#include "agents/heap/runtime/agent.h"
#include <sys/mman.h>

/* The header of a buffer, which its room follows. */
typedef struct Buffer {
    _Alignas(16) struct Buffer *next;
    size_t size;
    const void *thread; /* The thread that has taken it, or NULL. */
    long pid;           /* Of the process that has taken it for an exec, or 0. */
} Buffer;

static struct {
    Buffer header;
    char room[RK_AGENT_STACK_SIZE];
} first;

static Buffer *all;

/* The acquire pairs with the release of the buffer's last user, whose writes must be over. */
static bool try_to_take(Buffer *buffer)
{
    return __atomic_compare_exchange_n(&buffer->thread, &(const void *){NULL},
                                       __builtin_thread_pointer(), false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static Buffer *take(size_t size)
{
    Buffer *buffer = __atomic_load_n(&all, __ATOMIC_ACQUIRE);
    for (; buffer; buffer = buffer->next)
        if (buffer->size >= size && try_to_take(buffer))
            return buffer;
    size = rk_page_up(sizeof *buffer + size);
    long start =
        rk_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start < 0)
        return NULL;
    /* The header's page usually becomes resident, and one or two more. This can add up: a thousand
     * threads may wait for a lock, each on a stack of its own. */
    size_t touched = 5 * rk_page_size() / 2;
    if (rk_agent_is_attached())
        rk_agent_count_own_bytes((int64_t)(touched < size ? touched : size));
    buffer = (Buffer *)start;
    *buffer = (Buffer){.size = size - sizeof *buffer, .thread = __builtin_thread_pointer()};
    while (!__atomic_compare_exchange_n(&all, &buffer->next, buffer, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return buffer;
}

void rk_buffer_pool_release(void *room)
{
    if (!room)
        return;
    Buffer *buffer = (Buffer *)room - 1;
    __atomic_store_n(&buffer->pid, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&buffer->thread, NULL, __ATOMIC_RELEASE);
}

void *rk_buffer_pool_take_for_exec(size_t size)
{
    long pid = rk_syscall(SYS_getpid);
    long parent = rk_syscall(SYS_getppid);
    /* Release what this thread's children of vfork have left behind. This process or its parent may
     * still need theirs, in a hook that a signal has interrupted. */
    for (Buffer *old = __atomic_load_n(&all, __ATOMIC_ACQUIRE); old; old = old->next)
        if (__atomic_load_n(&old->thread, __ATOMIC_RELAXED) == __builtin_thread_pointer() &&
            old->pid && old->pid != pid && old->pid != parent)
            rk_buffer_pool_release(old + 1);
    Buffer *buffer = take(size);
    if (!buffer)
        return NULL;
    buffer->pid = pid;
    return buffer + 1;
}

void *rk_buffer_pool_take_stack(void)
{
    Buffer *buffer = try_to_take(&first.header) ? &first.header : take(RK_AGENT_STACK_SIZE);
    return buffer ? buffer + 1 : NULL;
}
