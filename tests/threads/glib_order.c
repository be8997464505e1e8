/* Tells the thread sanitizer what GLib's locks, queues, pools and counted boxes put in order. GLib
 * is not instrumented, and uses futexes directly. These definitions take the place of its own. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

void(g_mutex_lock)(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void(g_mutex_unlock)(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_async_queue_push(GAsyncQueue *queue, void *data)
{
    __tsan_release(queue);
    REAL(g_async_queue_push)(queue, data);
}

static void *received(GAsyncQueue *queue, void *data)
{
    if (data)
        __tsan_acquire(queue);
    return data;
}

void *g_async_queue_pop(GAsyncQueue *queue)
{
    return received(queue, REAL(g_async_queue_pop)(queue));
}

void *g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    return received(queue, REAL(g_async_queue_timeout_pop)(queue, timeout));
}

const char *suppressions(void) __asm__("__tsan_default_suppressions");

/* A pool's threads free the nodes of its queue, which GLib locks from within. */
const char *suppressions(void)
{
    return "race:g_queue_pop_tail";
}

/* The pool's job takes the place of its user data, which reckon does not use. */
static void run_job(void *data, void *job)
{
    __tsan_acquire(data);
    ((GFunc)job)(data, NULL);
    __tsan_release(job);
}

GThreadPool *g_thread_pool_new(GFunc func, void *user_data, int max_threads, gboolean exclusive,
                               GError **error)
{
    g_assert(!user_data);
    return REAL(g_thread_pool_new)(run_job, func, max_threads, exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, void *data, GError **error)
{
    __tsan_release(data);
    return REAL(g_thread_pool_push)(pool, data, error);
}

/* The pool's last thread frees it, under a lock of GLib's own. */
__attribute__((no_sanitize("thread"))) void g_thread_pool_free(GThreadPool *pool,
                                                               gboolean immediate, gboolean wait_)
{
    void *job = pool->user_data;
    REAL(g_thread_pool_free)(pool, immediate, wait_);
    if (wait_)
        __tsan_acquire(job);
}

static _Thread_local GDestroyNotify clear_box;

static void clear_last(void *box)
{
    __tsan_acquire(box);
    clear_box(box);
}

void g_atomic_rc_box_release_full(void *mem_block, GDestroyNotify clear_func)
{
    __tsan_release(mem_block);
    clear_box = clear_func;
    REAL(g_atomic_rc_box_release_full)(mem_block, clear_last);
}
