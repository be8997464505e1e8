/* Inheritable events must be opened once for each processor. Each processor has two ring buffers,
 * so that a flood of samples cannot push out the mappings that later samples need. */
#include "record/cpu/perf/events.h"

#include "base/fd.h"
#include "base/memory.h"
#include "base/units.h"
#include "record/cpu/perf/ring.h"
#include "record/process/limits.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

enum {
    KIB = 1024,
    LARGEST_RECORD = 64 * KIB,
    LARGEST_STACK_COPY = 63 * KIB, /* It must leave room in a record for the rest. */
    LARGEST_RING = 4096 * KIB,
    SMALLEST_RING = 64 * KIB,
    LARGEST_TOTAL = 64 * KIB * KIB,
};

typedef enum {
    SAMPLES,
    MAPPINGS,
    RING_KIND_COUNT
} RingKind;

struct RkPerfEvents {
    RkPerfOptions options;
    bool has_build_ids;
    size_t ring_size;
    unsigned processor_count;
    RkPerfRing *rings;  /* RING_KIND_COUNT for each processor. */
    GArray *fds;        /* int */
    GHashTable *owners; /* Event id -> tid. */
    int epoll_fd;
    uint64_t spare[LARGEST_RECORD / 8];
};

/* The kernel copies only as much as the stack holds, but reserves this much of the buffer. */
static uint32_t stack_copy_size(const RkPerfEvents *events)
{
    return (uint32_t)CLAMP(events->ring_size / 16, (size_t)8 * KIB, LARGEST_STACK_COPY);
}

static size_t ring_size(const RkPerfEvents *events, RingKind kind)
{
    size_t size =
        kind == SAMPLES ? events->ring_size : MAX(events->ring_size / 16, SMALLEST_RING / 2);
    return MAX(size, (size_t)getpagesize());
}

static struct perf_event_attr describe_event(const RkPerfEvents *events, RingKind kind)
{
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
        .sample_id_all = 1,
        .inherit = 1,
        .disabled = 1,
        .enable_on_exec = events->options.starts_at_exec,
        .exclude_kernel = !events->options.includes_kernel,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)(ring_size(events, kind) / 2),
    };
    if (kind == SAMPLES) {
        event.config = PERF_COUNT_SW_CPU_CLOCK;
        event.sample_period = (uint64_t)events->options.period_ns;
        event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        event.sample_regs_user = events->options.register_mask;
        event.sample_stack_user = stack_copy_size(events);
    } else {
        event.config = PERF_COUNT_SW_DUMMY;
        event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = 1;
        event.build_id = events->has_build_ids;
    }
    return event;
}

static bool open_event(RkPerfEvents *events, pid_t tid, unsigned processor, RingKind kind)
{
    struct perf_event_attr event = describe_event(events, kind);
    int fd = (int)syscall(SYS_perf_event_open, &event, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno == ENODEV && processor > 0; /* It is offline. */
    g_array_append_val(events->fds, fd);
    if (fd > sysconf(_SC_OPEN_MAX) * 3 / 4 - RK_SPARE_DESCRIPTORS) {
        errno = EMFILE;
        return false;
    }
    RkPerfRing *ring = &events->rings[processor * RING_KIND_COUNT + kind];
    if (ring->control) {
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return false;
    } else if (rk_perf_ring_map(ring, fd, ring_size(events, kind))) {
        /* Edge-triggered, since the event hangs up for good when its thread ends. */
        epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    } else {
        errno = ENOMEM;
        return false;
    }
    uint64_t id;
    if (kind == SAMPLES && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0)
        g_hash_table_insert(events->owners, GSIZE_TO_POINTER(id), GINT_TO_POINTER(tid));
    return events->options.starts_at_exec || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

static bool open_thread(RkPerfEvents *events, pid_t tid)
{
    for (unsigned processor = 0; processor < events->processor_count; processor++)
        if (!open_event(events, tid, processor, MAPPINGS) ||
            !open_event(events, tid, processor, SAMPLES))
            return false;
    return true;
}

void rk_perf_events_add(RkPerfEvents *events, pid_t tid)
{
    open_thread(events, tid);
}

static void close_all(RkPerfEvents *events)
{
    for (unsigned i = 0; i < events->processor_count * RING_KIND_COUNT; i++)
        rk_perf_ring_unmap(&events->rings[i]);
    for (guint i = 0; i < events->fds->len; i++)
        close(g_array_index(events->fds, int, i));
    g_array_set_size(events->fds, 0);
    g_hash_table_remove_all(events->owners);
}

/* Returns 0 or an errno. */
static int open_all(RkPerfEvents *events, const GArray *tids)
{
    for (guint i = 0; i < tids->len; i++) {
        if (open_thread(events, g_array_index(tids, pid_t, i)))
            continue;
        int code = errno;
        if (code != ESRCH && (i == 0 || (code != EACCES && code != EPERM))) {
            close_all(events);
            return code;
        }
    }
    return 0;
}

RkPerfEvents *rk_perf_events_open(const RkPerfOptions *options, const GArray *tids)
{
    RkPerfEvents *events = g_new0(RkPerfEvents, 1);
    events->options = *options;
    events->has_build_ids = true;
    events->processor_count = (unsigned)sysconf(_SC_NPROCESSORS_CONF);
    events->rings = g_new0(RkPerfRing, (size_t)events->processor_count * RING_KIND_COUNT);
    events->fds = g_array_new(FALSE, FALSE, sizeof(int));
    events->owners = g_hash_table_new(NULL, NULL);
    events->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    events->ring_size = LARGEST_RING;
    while (events->ring_size > LARGEST_RING / 8 &&
           events->ring_size * events->processor_count > LARGEST_TOTAL)
        events->ring_size /= 2;
    while (
        events->ring_size > SMALLEST_RING &&
        !rk_memory_has_room(2 * events->ring_size * events->processor_count + RK_MIN_ADDRESS_SPACE))
        events->ring_size /= 2;
    for (int code = open_all(events, tids); code; code = open_all(events, tids)) {
        if (code == ENOMEM && events->ring_size > SMALLEST_RING) {
            events->ring_size /= 2; /* The buffers count as locked memory. */
        } else if (code == EINVAL && events->has_build_ids) {
            events->has_build_ids = false; /* Before Linux 5.12. */
        } else {
            rk_perf_events_free(events);
            errno = code;
            return NULL;
        }
    }
    return events;
}

void rk_perf_events_free(RkPerfEvents *events)
{
    close_all(events);
    rk_close(&events->epoll_fd);
    g_hash_table_unref(events->owners);
    g_array_unref(events->fds);
    g_free(events->rings);
    g_free(events);
}

int rk_perf_events_fd(const RkPerfEvents *events)
{
    return events->epoll_fd;
}

size_t rk_perf_events_capacity(const RkPerfEvents *events)
{
    return events->ring_size / stack_copy_size(events);
}

pid_t rk_perf_events_owner(const RkPerfEvents *events, uint64_t event_id)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(events->owners, GSIZE_TO_POINTER(event_id)));
}

RkPerfLoss rk_perf_events_drain(RkPerfEvents *events, RkPerfHandler *handler, void *state)
{
    struct epoll_event wakeups[16];
    epoll_wait(events->epoll_fd, wakeups, G_N_ELEMENTS(wakeups), 0);
    /* Only records older than this are handled. Whatever they depend on, such as a mapping, was
     * written before them and so is in some buffer by now. */
    int64_t now_ns = rk_now_ns();
    RkPerfLoss loss = {0};
    g_autoptr(GPtrArray) filled = g_ptr_array_new();
    for (unsigned i = 0; i < events->processor_count * RING_KIND_COUNT; i++) {
        RkPerfRing *ring = &events->rings[i];
        if (!ring->control)
            continue;
        /* The kernel reports a loss only with the next record, and there may be none. */
        size_t room = rk_perf_ring_refresh(ring);
        if (i % RING_KIND_COUNT == SAMPLES)
            loss.samples |= room < stack_copy_size(events) + KIB;
        else
            loss.mappings |= room < PATH_MAX;
        if (room < ring->size)
            g_ptr_array_add(filled, ring);
    }
    for (;;) {
        RkPerfRing *oldest = NULL;
        int64_t oldest_ns = now_ns;
        for (guint i = 0; i < filled->len; i++) {
            int64_t time_ns = rk_perf_ring_next_time(filled->pdata[i]);
            if (time_ns < oldest_ns) {
                oldest = filled->pdata[i];
                oldest_ns = time_ns;
            }
        }
        if (!oldest)
            return loss;
        size_t index = (size_t)(oldest - events->rings);
        const struct perf_event_header *record = rk_perf_ring_peek(oldest, events->spare);
        if (record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_THROTTLE)
            handler(state, record, (unsigned)(index / RING_KIND_COUNT));
        else if (index % RING_KIND_COUNT == SAMPLES)
            loss.samples = true;
        else
            loss.mappings = true;
        rk_perf_ring_advance(oldest);
    }
}
